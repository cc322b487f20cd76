package dev.synod.report;

import dev.synod.data.SafeFile;
import java.nio.file.Path;
import java.util.Base64;

/** A chart that has been drawn, and what to read in it. */
public final class Figure {
  private final String title;
  private final String caption;
  private final byte[] png;

  public Figure(Chart chart, String caption) {
    this.title = chart.title();
    this.caption = caption;
    this.png = chart.png();
  }

  public String title() {
    return title;
  }

  public String caption() {
    return caption;
  }

  /** The image, as a page embeds it. */
  public String base64() {
    return Base64.getEncoder().encodeToString(png);
  }

  /** Writes a PNG file, whole or not at all. */
  public void write(Path file) {
    SafeFile.write(file, out -> out.write(png));
  }
}
