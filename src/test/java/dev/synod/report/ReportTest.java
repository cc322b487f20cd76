package dev.synod.report;

import static dev.synod.Fixtures.SYNOD;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.synod.FittedModel;
import dev.synod.Fixtures;
import dev.synod.Spec;
import dev.synod.data.Table;
import java.awt.Color;
import java.awt.image.BufferedImage;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import javax.imageio.ImageIO;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.DoubleRange;
import net.jqwik.api.constraints.IntRange;
import org.jfree.chart.axis.NumberAxis;
import org.jfree.chart.axis.NumberTick;
import org.jfree.chart.ui.RectangleEdge;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ReportTest {
  private static final Table ROWS = Fixtures.mixed(120, 1);

  @TempDir Path folder;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "y|features=a experts=2,3|y by a;Calibration;Residuals;Expert load;Learning curve;Candidate expert counts",
        "y|features=group method=vi|y by group;Calibration;Residuals;Learning curve",
        "y|features=a,group experts=2|Predicted y;Gate regions;Calibration;Residuals;Expert load;Learning curve",
        "zone|features=a experts=1|zone by a;Calibration;Residuals by class;Learning curve",
        "side|features=a,b experts=2|Decision boundary for side;Gate regions;Calibration;Residuals by class;Expert load;Learning curve",
        "y|features=a,b,group method=sghmc hidden=2|Calibration;Residuals;Trace: mean log-likelihood of 64 rows",
        "y|features=none experts=1 validation=0|Calibration;Residuals;Learning curve"
      })
  void eachKindOfModelGetsItsCharts(String target, String options, String titles) {
    try (FittedModel model = SYNOD.fit(ROWS, target, Fixtures.spec(options + " epochs=30"))) {
      for (Page page : List.of(Report.of(model), Report.of(model, ROWS.select(0, 1)))) {
        assertThat(page.sections().stream().flatMap(section -> section.figures().stream()))
            .extracting(Figure::title)
            .containsExactly(titles.split(";", -1));
      }
    }
  }

  @Test
  void usersTextStaysTextAndThePageLoadsNothing() {
    String attack = "<img src=x onerror=\"go('{{title}}')\">&";
    Table table =
        Table.builder("t")
            .numbers(attack + "x", ROWS.numbers("a"))
            .text(
                attack + "y",
                ROWS.text("side").stream()
                    .map(side -> "</td><script>" + side)
                    .toArray(String[]::new))
            .build();
    Spec spec = Fixtures.spec("method=sghmc expert=linear epochs=20");

    try (FittedModel model = SYNOD.fit(table, attack + "y", spec)) {
      for (Page page :
          List.of(Report.of(model, table), Report.of(SYNOD.compare(table, attack + "y", spec)))) {
        assertThat(page.html())
            .contains(
                "&lt;img src&#x3D;x onerror&#x3D;&quot;go(&#39;{{title}}&#39;)&quot;&gt;&amp;y")
            .doesNotContain("<script", "<img src=x", "onerror=", "://")
            .doesNotContainPattern("(src|href)=\"(?!data:image/png;base64,|#)");
      }
    }
  }

  @Test
  void aPageSaysWhatCouldMisleadItsReader() {
    try (FittedModel model = SYNOD.fit(ROWS, "y", Fixtures.spec("features=b method=vi epochs=3"))) {
      long missing = Arrays.stream(ROWS.numbers("b")).filter(Double::isNaN).count();

      assertThat(Report.of(model, ROWS).html())
          .contains(
              "Warning: VI takes only 3 steps",
              "They are training rows",
              "range drawn: " + missing + ".");
      assertThat(Report.of(model, Fixtures.mixed(120, 2)).html())
          .doesNotContain("They are training rows");
    }
  }

  @Test
  void aTinyTableWithAnInputThatBarelyVariesStillHasAPage() {
    Table table =
        Table.builder("t")
            .numbers("u", 1e15, 1e15 + 1, 1e15)
            .numbers("v", 1, 2, 3)
            .numbers("y", 1, 5, 2)
            .build();

    try (FittedModel model = SYNOD.fit(table, "y", Spec.bayesianAverage())) {
      assertThat(Report.of(model).html()).contains("The fit itself is drawn only", "Calibration");
    }
  }

  @Test
  void aMapPutsEachCellWhereItBelongs() throws IOException {
    double[] halves = {0, 1};
    List<Color> colors = List.of(Color.RED, Color.GREEN, Color.BLUE, Color.YELLOW);
    Chart chart =
        new Chart("map", Ruler.linear("x").between(-0.5, 1.5), Ruler.linear("y").between(-0.5, 1.5))
            .cells(halves, halves, colors::get);

    BufferedImage image = ImageIO.read(new ByteArrayInputStream(chart.png()));

    assertThat(
            List.of(
                image.getRGB(300, 600),
                image.getRGB(1_000, 600),
                image.getRGB(300, 200),
                image.getRGB(1_000, 200)))
        .isEqualTo(colors.stream().map(Color::getRGB).toList());
  }

  @Property(tries = 200, seed = "1")
  void anAxisOfAnySizeHasSeveralDistinctTicks(
      @ForAll @IntRange(min = -30, max = 30) int size,
      @ForAll @DoubleRange(min = -8, max = 20) double width,
      @ForAll boolean log) {
    double least = 1.234 * Math.pow(10, size);
    NumberAxis axis =
        (log ? Ruler.log("v") : Ruler.linear("v"))
            .including(least, least * (1 + Math.pow(10, width)))
            .axis();

    List<?> ticks = axis.refreshTicks(null, null, null, RectangleEdge.LEFT);

    assertThat(ticks)
        .hasSizeBetween(2, 14)
        .extracting(tick -> ((NumberTick) tick).getText())
        .doesNotHaveDuplicates();
    for (Object each : ticks) {
      NumberTick tick = (NumberTick) each;
      assertThat(Double.parseDouble(tick.getText()))
          .isCloseTo(log ? Math.pow(10, tick.getValue()) : tick.getValue(), withinPercentage(1e-9));
    }
  }

  @Test
  void aDisplayThatIsGoneDoesNotMatter() throws Exception {
    String model = Path.of("models/format-1/sghmc.synod").toAbsolutePath().toString();
    ProcessBuilder describe =
        Fixtures.java(folder, "dev.synod.cli.Main", "describe", model, "--report", "m.html");
    describe.environment().put("DISPLAY", "no such display");

    Fixtures.Exit exit = Fixtures.run(describe);

    assertThat(exit.status()).as(exit.err()).isZero();
    assertThat(folder.resolve("m.html")).content().contains("Trace: standardised coefficient of");
  }
}
