package dev.synod.report;

import java.awt.BasicStroke;
import java.awt.Color;
import java.awt.Paint;
import java.awt.geom.Line2D;
import java.awt.geom.Rectangle2D;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;
import org.apache.commons.lang3.StringUtils;
import org.jfree.chart.LegendItem;
import org.jfree.chart.LegendItemCollection;
import org.jfree.chart.annotations.XYTextAnnotation;
import org.jfree.chart.plot.DatasetRenderingOrder;
import org.jfree.chart.plot.IntervalMarker;
import org.jfree.chart.plot.ValueMarker;
import org.jfree.chart.plot.XYPlot;
import org.jfree.chart.renderer.GrayPaintScale;
import org.jfree.chart.renderer.xy.DeviationRenderer;
import org.jfree.chart.renderer.xy.StandardXYBarPainter;
import org.jfree.chart.renderer.xy.XYBarRenderer;
import org.jfree.chart.renderer.xy.XYBlockRenderer;
import org.jfree.chart.renderer.xy.XYItemRenderer;
import org.jfree.chart.renderer.xy.XYLineAndShapeRenderer;
import org.jfree.chart.ui.Layer;
import org.jfree.data.xy.DefaultIntervalXYDataset;
import org.jfree.data.xy.DefaultXYDataset;
import org.jfree.data.xy.DefaultXYZDataset;
import org.jfree.data.xy.XYDataset;
import org.jspecify.annotations.Nullable;

/** An XY chart, built up in layers. Later ones are drawn on top. */
public final class Chart {
  private static final String SERIES = "series"; // each layer has one
  private static final float MARKER = 3.5f;

  private final String title;
  private final Ruler x;
  private final Ruler y;
  private final XYPlot plot = new XYPlot();
  private final Map<String, LegendItem> legend = new LinkedHashMap<>();
  private int layers;

  public Chart(String title, Ruler x, Ruler y) {
    this.title = title;
    this.x = x;
    this.y = y;
  }

  public String title() {
    return title;
  }

  /** Joins the points in order. NaN leaves a gap. */
  public Chart line(Pen pen, double[] xs, double[] ys) {
    XYLineAndShapeRenderer renderer = new XYLineAndShapeRenderer(true, pen.marked());
    renderer.setDrawSeriesLineAsPath(true); // or dashes would start again at each point
    renderer.setSeriesStroke(0, pen.stroke());
    renderer.setSeriesShape(0, pen.marker(MARKER));
    explain(pen, pen.marked() ? pen.marker(MARKER) : null, pen.color(), true);
    return layer(pairs(xs, ys), renderer, pen.color());
  }

  /** A straight line across the chart at one height. */
  public Chart level(Pen pen, double height) {
    plot.addRangeMarker(new ValueMarker(y.place(height)[0], pen.color(), pen.stroke()));
    explain(pen, null, pen.color(), true);
    return this;
  }

  /** Markers, which are smaller and fainter the more there are. */
  public Chart points(Pen pen, double[] xs, double[] ys) {
    boolean few = xs.length <= 50;
    XYLineAndShapeRenderer renderer = new XYLineAndShapeRenderer(false, true);
    renderer.setSeriesShape(0, pen.marker(few ? 4.5f : 2.2f));
    renderer.setDrawOutlines(false);
    explain(pen, pen.marker(MARKER), pen.color(), false);
    return layer(pairs(xs, ys), renderer, pen.translucent(few ? 1 : 0.7));
  }

  /** A marker at {@code middle} on a level line from {@code from} to {@code to}. */
  public Chart whisker(Pen pen, double height, double from, double middle, double to) {
    return line(pen.named(null), new double[] {from, to}, new double[] {height, height})
        .points(pen, new double[] {middle}, new double[] {height});
  }

  /** Markers with a dark edge, which show on a map of their own colour. */
  Chart ringedPoints(Pen pen, double[] xs, double[] ys) {
    points(pen, xs, ys);
    XYLineAndShapeRenderer renderer = (XYLineAndShapeRenderer) plot.getRenderer(layers - 1);
    renderer.setSeriesPaint(0, pen.color());
    renderer.setDrawOutlines(true);
    renderer.setUseOutlinePaint(true);
    renderer.setSeriesOutlinePaint(0, Color.DARK_GRAY);
    renderer.setSeriesOutlineStroke(0, new BasicStroke(0.4f));
    return this;
  }

  /** Shades from {@code lower} to {@code upper}. */
  public Chart band(Pen pen, double[] xs, double[] lower, double[] upper) {
    DeviationRenderer renderer = new DeviationRenderer(false, false);
    renderer.setSeriesFillPaint(0, pen.color());
    renderer.setAlpha(0.2f);
    key(pen, 0.2);
    return layer(intervals(xs, 0, lower, upper), renderer, pen.color());
  }

  /**
   * An upright bar from {@code lower} to {@code upper} at each of {@code xs}, which are 1 apart.
   */
  public Chart bars(Pen pen, double strength, double[] xs, double[] lower, double[] upper) {
    XYBarRenderer renderer = new XYBarRenderer();
    renderer.setUseYInterval(true);
    renderer.setBarPainter(new StandardXYBarPainter());
    renderer.setShadowVisible(false);
    key(pen, strength);
    return layer(intervals(xs, 0.35, lower, upper), renderer, pen.translucent(strength));
  }

  /**
   * A map of cells, centred on each of the evenly spaced {@code xs} and {@code ys}, and numbered
   * along x first. It does not stretch the rulers, so give them ranges.
   */
  public Chart cells(double[] xs, double[] ys, IntFunction<Color> colors) {
    int across = xs.length;
    double[][] centres = new double[3][across * ys.length];
    Arrays.setAll(centres[0], i -> xs[i % across]);
    Arrays.setAll(centres[1], i -> ys[i / across]);
    Arrays.setAll(centres[2], i -> i);
    DefaultXYZDataset dataset = new DefaultXYZDataset();
    dataset.addSeries(SERIES, centres);
    XYBlockRenderer renderer = new XYBlockRenderer();
    renderer.setBlockWidth(spacing(xs));
    renderer.setBlockHeight(spacing(ys));
    renderer.setPaintScale(
        new GrayPaintScale() {
          private static final long serialVersionUID = 1L;

          @Override
          public Paint getPaint(double cell) {
            return colors.apply((int) cell);
          }
        });
    return layer(dataset, renderer, Color.WHITE);
  }

  /** Colours the background between two values of x. */
  Chart stripe(Color color, double from, double to) {
    return stripe(color, Color.GRAY, from, to);
  }

  /** The same with no edges. */
  Chart shade(Color color, double from, double to) {
    return stripe(color, color, from, to);
  }

  private Chart stripe(Color color, Color edge, double from, double to) {
    IntervalMarker stripe = new IntervalMarker(from, to, color);
    stripe.setAlpha(1);
    stripe.setOutlinePaint(edge);
    plot.addDomainMarker(stripe, Layer.BACKGROUND);
    return this;
  }

  /** Writes a few characters on the chart. */
  public Chart text(String text, double atX, double atY) {
    XYTextAnnotation note =
        new XYTextAnnotation(shorten(text, 16), x.place(atX)[0], y.place(atY)[0]);
    note.setFont(Canvas.BOLD);
    note.setBackgroundPaint(new Color(255, 255, 255, 200));
    plot.addAnnotation(note);
    return this;
  }

  /** Adds a patch of colour to the legend. */
  public Chart key(Pen pen, double strength) {
    explain(pen, new Rectangle2D.Float(-6, -5, 12, 10), pen.tint(strength), false);
    return this;
  }

  /** Draws the chart. No display is needed. */
  public byte[] png() {
    plot.setDomainAxis(x.axis());
    plot.setRangeAxis(y.axis());
    plot.setDatasetRenderingOrder(DatasetRenderingOrder.FORWARD);
    LegendItemCollection items = new LegendItemCollection();
    legend.values().forEach(items::add);
    plot.setFixedLegendItems(items);
    return Canvas.png(shorten(title, 64), plot);
  }

  public static double[] values(List<? extends Number> numbers) {
    return values(numbers, Number::doubleValue);
  }

  public static <T> double[] values(List<T> items, ToDoubleFunction<T> value) {
    return items.stream().mapToDouble(value).toArray();
  }

  /** So many whole numbers, from {@code first}. */
  static double[] counting(int first, int count) {
    return IntStream.range(first, first + count).asDoubleStream().toArray();
  }

  /** The values whose class is {@code wanted}, and NaN in place of the others. */
  public static double[] only(double[] values, double[] classes, int wanted) {
    return IntStream.range(0, values.length)
        .mapToDouble(i -> classes[i] == wanted ? values[i] : Double.NaN)
        .toArray();
  }

  /** A user's text, on one line that leaves room for the chart. */
  static String shorten(String text, int most) {
    return StringUtils.abbreviateMiddle(TextTable.oneLine(text), "\u2026", most);
  }

  private static double spacing(double[] centres) {
    return centres.length == 1 ? 1 : centres[1] - centres[0];
  }

  private XYDataset pairs(double[] xs, double[] ys) {
    DefaultXYDataset dataset = new DefaultXYDataset();
    dataset.addSeries(SERIES, new double[][] {x.place(xs), y.place(ys)});
    return dataset;
  }

  private XYDataset intervals(double[] xs, double halfWidth, double[] lower, double[] upper) {
    double[] left = x.place(Arrays.stream(xs).map(at -> at - halfWidth).toArray());
    double[] right = x.place(Arrays.stream(xs).map(at -> at + halfWidth).toArray());
    double[] low = y.place(lower);
    DefaultIntervalXYDataset dataset = new DefaultIntervalXYDataset();
    dataset.addSeries(SERIES, new double[][] {x.place(xs), left, right, low, low, y.place(upper)});
    return dataset;
  }

  private Chart layer(XYDataset dataset, XYItemRenderer renderer, Color color) {
    renderer.setSeriesPaint(0, color);
    plot.setDataset(layers, dataset);
    plot.setRenderer(layers++, renderer);
    return this;
  }

  private void explain(Pen pen, java.awt.@Nullable Shape patch, Color fill, boolean lined) {
    if (pen.name() == null) {
      return;
    }
    Line2D line = new Line2D.Float(-12, 0, 12, 0);
    LegendItem item =
        new LegendItem(
            shorten(pen.name(), 36),
            null,
            null,
            null,
            patch != null,
            patch == null ? line : patch,
            true,
            fill,
            false,
            fill,
            pen.stroke(),
            lined,
            line,
            pen.stroke(),
            pen.color());
    legend.putIfAbsent(pen.name(), item);
  }
}
