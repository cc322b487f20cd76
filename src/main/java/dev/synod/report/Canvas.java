package dev.synod.report;

import java.awt.AWTError;
import java.awt.BasicStroke;
import java.awt.Color;
import java.awt.Font;
import java.awt.Graphics2D;
import java.awt.geom.Rectangle2D;
import java.awt.image.BufferedImage;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import org.jfree.chart.ChartUtils;
import org.jfree.chart.JFreeChart;
import org.jfree.chart.axis.ValueAxis;
import org.jfree.chart.plot.XYPlot;
import org.jfree.chart.ui.RectangleInsets;

/** The one look of every chart, and its pixels. */
public final class Canvas {
  static final int WIDTH = 600;
  static final int HEIGHT = 420;
  static final Font BOLD = new Font(Font.SANS_SERIF, Font.BOLD, 13);

  private static final int SHARPNESS = 2; // pixels to a point
  private static final Font PLAIN = new Font(Font.SANS_SERIF, Font.PLAIN, 12);
  private static final Color INK = new Color(0x222222);
  private static final Color GRID = new Color(0xE6E6E6);

  private Canvas() {}

  /** Fails if this Java cannot draw text, so that a long fit is not wasted. */
  public static void check() {
    try {
      new BufferedImage(1, 1, BufferedImage.TYPE_INT_RGB).createGraphics().getFontMetrics(PLAIN);
    } catch (RuntimeException | LinkageError | InternalError | AWTError e) {
      throw new UncheckedIOException(
          "charts need a font, and Java can load none; on Debian or Ubuntu, install fontconfig,"
              + " fonts-dejavu-core and libharfbuzz0b",
          new IOException(e));
    }
  }

  static byte[] png(String title, XYPlot plot) {
    style(plot);
    JFreeChart chart = new JFreeChart(title, BOLD.deriveFont(15f), plot, true);
    chart.setBackgroundPaint(Color.WHITE);
    chart.setPadding(new RectangleInsets(6, 4, 4, 36));
    chart.getTitle().setPaint(INK);
    chart.getLegend().setItemFont(PLAIN);
    chart.getLegend().setItemLabelPadding(new RectangleInsets(2, 4, 2, 12));
    BufferedImage image =
        new BufferedImage(SHARPNESS * WIDTH, SHARPNESS * HEIGHT, BufferedImage.TYPE_INT_RGB);
    Graphics2D graphics = image.createGraphics();
    try {
      graphics.scale(SHARPNESS, SHARPNESS);
      chart.draw(graphics, new Rectangle2D.Double(0, 0, WIDTH, HEIGHT));
      return ChartUtils.encodeAsPNG(image);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } finally {
      graphics.dispose();
    }
  }

  private static void style(XYPlot plot) {
    plot.setBackgroundPaint(Color.WHITE);
    plot.setOutlinePaint(Color.GRAY);
    plot.setDomainGridlinePaint(GRID);
    plot.setRangeGridlinePaint(GRID);
    plot.setDomainGridlineStroke(new BasicStroke(0.7f));
    plot.setRangeGridlineStroke(new BasicStroke(0.7f));
    for (ValueAxis axis : List.of(plot.getDomainAxis(), plot.getRangeAxis())) {
      axis.setLabelFont(PLAIN.deriveFont(13f));
      axis.setLabelPaint(INK);
      axis.setTickLabelFont(PLAIN);
      axis.setTickLabelPaint(INK);
    }
  }
}
