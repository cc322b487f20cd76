package dev.synod.report;

import java.awt.BasicStroke;
import java.awt.Color;
import java.awt.geom.Ellipse2D;
import java.awt.geom.Rectangle2D;
import java.util.function.IntUnaryOperator;
import org.jfree.chart.util.ShapeUtils;
import org.jspecify.annotations.Nullable;

/**
 * How a series is drawn. Colours are Okabe and Ito's, which stay distinct under colour blindness,
 * and each has a marker shape of its own.
 *
 * @param name in the legend; null to leave it out
 */
public record Pen(
    @Nullable String name, Color color, int shape, float width, boolean dashed, boolean marked) {
  private static final float WIDTH = 1.8f;
  private static final int[] COLORS = {
    0x0072B2, 0xE69F00, 0x009E73, 0xCC79A7, 0x56B4E9, 0xD55E00, 0x555555, 0xF0E442
  };

  /** How many pens there are before the colours repeat. */
  public static final int DISTINCT = COLORS.length;

  /** The pen for a series, counted from 0. */
  public static Pen of(int index, @Nullable String name) {
    return new Pen(name, new Color(COLORS[index % DISTINCT]), index, WIDTH, false, false);
  }

  public static Pen black(@Nullable String name) {
    return colored(Color.BLACK, name);
  }

  /** For a reference line, or a series that is only background. */
  public static Pen grey(@Nullable String name) {
    return colored(new Color(0x999999), name);
  }

  static Pen colored(Color color, @Nullable String name) {
    return new Pen(name, color, 0, WIDTH, false, false);
  }

  public Pen withWidth(float points) {
    return new Pen(name, color, shape, points, dashed, marked);
  }

  public Pen withDashes() {
    return new Pen(name, color, shape, width, true, marked);
  }

  public Pen withMarkers() {
    return new Pen(name, color, shape, width, dashed, true);
  }

  public Pen named(@Nullable String other) {
    return new Pen(other, color, shape, width, dashed, marked);
  }

  /** The colour mixed with white, which it is at a {@code strength} of 0. */
  public Color tint(double strength) {
    IntUnaryOperator mix = channel -> (int) Math.round(255 - strength * (255 - channel));
    return new Color(
        mix.applyAsInt(color.getRed()),
        mix.applyAsInt(color.getGreen()),
        mix.applyAsInt(color.getBlue()));
  }

  Color translucent(double opacity) {
    return new Color(color.getRed(), color.getGreen(), color.getBlue(), (int) (255 * opacity));
  }

  BasicStroke stroke() {
    float[] dashes = dashed ? new float[] {6, 5} : null;
    return new BasicStroke(
        width,
        dashed ? BasicStroke.CAP_BUTT : BasicStroke.CAP_ROUND,
        BasicStroke.JOIN_ROUND,
        1,
        dashes,
        0);
  }

  java.awt.Shape marker(float radius) {
    return switch (shape % 5) {
      case 0 -> new Ellipse2D.Float(-radius, -radius, 2 * radius, 2 * radius);
      case 1 -> ShapeUtils.createUpTriangle(1.15f * radius);
      case 2 -> new Rectangle2D.Float(-0.9f * radius, -0.9f * radius, 1.8f * radius, 1.8f * radius);
      case 3 -> ShapeUtils.createDiamond(1.25f * radius);
      default -> ShapeUtils.createDownTriangle(1.15f * radius);
    };
  }
}
