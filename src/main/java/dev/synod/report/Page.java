package dev.synod.report;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.samskivert.mustache.Mustache;
import dev.synod.Synod;
import dev.synod.data.SafeFile;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.Reader;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/**
 * One HTML file with its charts inside. It runs no script and loads nothing; all text is escaped.
 */
public record Page(String title, List<Section> sections) {
  /** A heading, and under it paragraphs, figures and tables, in that order. */
  public record Section(
      String heading, List<String> paragraphs, List<Figure> figures, List<TextTable> tables) {}

  public Page {
    sections = List.copyOf(sections);
  }

  public String html() {
    try (Reader template =
        new InputStreamReader(Page.class.getResourceAsStream("page.html"), UTF_8)) {
      return Mustache.compiler()
          .compile(template)
          .execute(Map.of("title", title, "sections", sections, "version", Synod.version()));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Writes the file, whole or not at all. */
  public void write(Path file) {
    byte[] bytes = html().getBytes(UTF_8);
    SafeFile.write(file, out -> out.write(bytes));
  }
}
