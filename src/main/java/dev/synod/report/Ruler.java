package dev.synod.report;

import dev.synod.data.Axis;
import java.awt.Graphics2D;
import java.awt.geom.Rectangle2D;
import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.util.Arrays;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import org.jfree.chart.axis.AxisState;
import org.jfree.chart.axis.NumberAxis;
import org.jfree.chart.axis.NumberTick;
import org.jfree.chart.axis.NumberTickUnitSource;
import org.jfree.chart.ui.RectangleEdge;
import org.jfree.chart.ui.TextAnchor;
import org.jspecify.annotations.Nullable;

/** One axis of a {@link Chart}. Unless it is given a range, it grows to hold what is drawn. */
public final class Ruler {
  private static final int LONGEST_TICK = 18;
  private static final int MOST_NAMES = 30;
  private static final int MOST_LEVEL_CHARACTERS = 64; // of all the names, before they are turned

  private final String label;
  private final boolean logarithmic;
  private final Map<Double, String> ticks = new TreeMap<>();
  private final DoubleSummaryStatistics drawn = new DoubleSummaryStatistics();
  private double @Nullable [] range;
  private boolean whole;

  private Ruler(String label, boolean logarithmic) {
    this.label = label;
    this.logarithmic = logarithmic;
  }

  public static Ruler linear(String label) {
    return new Ruler(label, false);
  }

  public static Ruler log(String label) {
    return new Ruler(label + " (log scale)", true);
  }

  /** Names at 0, 1, 2 and so on. Of many, only some are written. */
  public static Ruler levels(String label, List<String> names) {
    return levels(label, names, LONGEST_TICK);
  }

  /** The same, with room for names of so many characters. */
  public static Ruler levels(String label, List<String> names, int longest) {
    Ruler ruler = linear(label).between(-0.5, names.size() - 0.5);
    for (int i = 0; i < names.size(); i += (names.size() - 1) / MOST_NAMES + 1) {
      ruler.ticks.put((double) i, Chart.shorten(names.get(i), longest));
    }
    return ruler;
  }

  /** Over the range or the levels of a model's input. */
  static Ruler of(Axis input) {
    double margin = 0.01 * (input.most() - input.least()); // for a marker at either end
    return input.isNumber()
        ? linear(input.column()).between(input.least() - margin, input.most() + margin)
        : levels(
            input.column(),
            input.levels().stream().map(name -> name.isEmpty() ? "(missing)" : name).toList());
  }

  /** Where to draw rows: those of one level are spread across its width. */
  static double[] scatter(Axis input, List<Double> positions) {
    Random random = new Random(input.column().hashCode());
    return Chart.values(positions, at -> input.isNumber() ? at : at + random.nextDouble(-0.3, 0.3));
  }

  /** A value with the digits that tell it from one that is {@code step} away. */
  static String rounded(double value, double step) {
    int decimals = step > 0 ? 1 - (int) Math.floor(Math.log10(step)) : 6;
    double round = BigDecimal.valueOf(value).setScale(decimals, RoundingMode.HALF_UP).doubleValue();
    return Math.abs(decimals) > 7 ? scientific(round) : decimal(round).toPlainString();
  }

  public Ruler between(double least, double most) {
    range = new double[] {scaled(least), scaled(most)};
    return this;
  }

  public Ruler ticksAt(double... values) {
    ticks.putAll(ticks(Arrays.stream(values)));
    return this;
  }

  /** Makes room for values that may not be drawn. */
  public Ruler including(double... values) {
    place(values);
    return this;
  }

  public Ruler wholeTicks() {
    whole = true;
    return this;
  }

  /** Where values are drawn; NaN, which leaves a gap, for one that has no place. */
  double[] place(double... values) {
    double[] places =
        Arrays.stream(values)
            .map(this::scaled)
            .map(v -> Double.isFinite(v) ? v : Double.NaN)
            .toArray();
    Arrays.stream(places).filter(Double::isFinite).forEach(drawn);
    return places;
  }

  NumberAxis axis() {
    double[] ends = range == null || range[0] >= range[1] ? padded() : range;
    Map<Double, String> shown = ticks.isEmpty() ? ticks(roundValues(ends)) : ticks;
    NumberAxis axis = new Ticked(shown);
    axis.setLabel(Chart.shorten(label, 70));
    axis.setRange(ends[0], ends[1]);
    return axis;
  }

  private double scaled(double value) {
    return logarithmic ? Math.log10(value) : value;
  }

  private double[] padded() {
    if (drawn.getCount() == 0) {
      return new double[] {0, 1};
    }
    double size = Math.max(Math.abs(drawn.getMin()), Math.abs(drawn.getMax()));
    double span = drawn.getMax() - drawn.getMin();
    double margin = span > 1e-12 * size ? 0.04 * span : size > 0 ? 0.1 * size : 1;
    return new double[] {drawn.getMin() - margin, drawn.getMax() + margin};
  }

  /** All in one notation: with exponents only if that is much shorter. */
  private Map<Double, String> ticks(DoubleStream values) {
    Map<Double, String> plain = new TreeMap<>();
    Map<Double, String> scientific = new TreeMap<>();
    values.forEach(value -> {
      plain.put(scaled(value), decimal(value).toPlainString());
      scientific.put(scaled(value), scientific(value));
    });
    return longest(plain) > Math.max(9, longest(scientific) + 2) ? scientific : plain;
  }

  private static int longest(Map<Double, String> ticks) {
    return ticks.values().stream().mapToInt(String::length).max().orElse(0);
  }

  /** Evenly spaced, or over a tenfold range or more of a log scale, 1, 2, 5, 10 and so on. */
  private DoubleStream roundValues(double[] ends) {
    double decades = ends[1] - ends[0];
    if (logarithmic && decades >= 1) {
      return DoubleStream.iterate(
              Math.floor(ends[0]),
              power -> power <= ends[1],
              power -> power + Math.ceil(decades / 12))
          .flatMap(power ->
              DoubleStream.of(1, 2, 5)
                  .limit(decades < 4 ? 3 : 1)
                  .map(digit -> digit * Math.pow(10, power)));
    }
    double least = logarithmic ? Math.pow(10, ends[0]) : ends[0];
    double most = logarithmic ? Math.pow(10, ends[1]) : ends[1];
    int digits = rounded(most, most - least).length();
    double step =
        new NumberTickUnitSource(whole)
            .getCeilingTickUnit((most - least) / (digits > 6 ? 4 : 9))
            .getSize();
    return IntStream.range(0, 10).mapToDouble(i -> (Math.ceil(least / step) + i) * step);
  }

  private static BigDecimal decimal(double value) {
    return BigDecimal.valueOf(value).round(new MathContext(14)).stripTrailingZeros();
  }

  private static String scientific(double value) {
    int exponent = decimal(value).precision() - decimal(value).scale() - 1;
    return value == 0
        ? "0"
        : decimal(value).scaleByPowerOfTen(-exponent).toPlainString() + "e" + exponent;
  }

  /** An axis with the given ticks. */
  private static final class Ticked extends NumberAxis {
    private static final long serialVersionUID = 1L;
    private final transient Map<Double, String> given;

    Ticked(Map<Double, String> given) {
      this.given = given;
    }

    @Override
    public List<NumberTick> refreshTicks(
        Graphics2D canvas, AxisState state, Rectangle2D area, RectangleEdge edge) {
      Map<Double, String> shown = new TreeMap<>(given);
      shown.keySet().removeIf(place -> !getRange().contains(place));
      boolean below = RectangleEdge.isTopOrBottom(edge);
      boolean turned = below && shown.size() * longest(shown) > MOST_LEVEL_CHARACTERS;
      setVerticalTickLabels(turned);
      TextAnchor anchor = below && !turned ? TextAnchor.TOP_CENTER : TextAnchor.CENTER_RIGHT;
      double angle = turned ? -Math.PI / 2 : 0;
      return shown.entrySet().stream()
          .map(tick -> new NumberTick(tick.getKey(), tick.getValue(), anchor, anchor, angle))
          .toList();
    }
  }
}
