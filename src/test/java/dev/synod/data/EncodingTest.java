package dev.synod.data;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.DataType;
import dev.synod.Fixtures;
import dev.synod.tensor.Host;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class EncodingTest {
  private static final String CLEAN = "x,colour,y\n1,red,10\n2,blue,30\n,red,20\n6,,50\n";

  private final List<String> notices = new ArrayList<>();

  @TempDir Path folder;

  @Test
  void learnsFromTrainingRowsAndMatchesByName() {
    Encoding encoding = learn(read(CLEAN));
    Table other = read("extra,colour,x\nq,red,2.75\nq,green,\nq,,100\n");

    double[] terms = terms(encoding.encodeFeatures(other, notices::add));

    assertThat(encoding.terms())
        .extracting(Term::name)
        .containsExactly("(Intercept)", "x", "x (missing)", "colour=red", "colour (missing)");
    double sd = Math.sqrt(14.75 / 3); // of 1, 2, 2 and 6: the median fills the gap
    assertThat(terms)
        .containsExactly(
            new double[] {
              1, 0, -0.25, 0.5, -0.25, 1, -0.75 / sd, 0.75, 0, 0, 1, 97.25 / sd, -0.25, -0.5, 0.75
            },
            within(1e-5));
    assertThat(notices)
        .anyMatch(
            n -> n.endsWith("1 missing cell in 'x' imputed with the training median and flagged"))
        .anyMatch(n ->
            n.contains("1 cell in 'colour' with a label not seen in training, such as 'green'"));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "\uFEFF\"x\",colour,y\r\n1,red,10\r\n2,blue,30\r\n,red,20\r\n6,,50",
        "\n x , colour , y \n 1 , red , 10 \n\n2,blue,30\nNA,red,20\n6,NA,50\n,,\n\n",
        ",x,colour,y\n0,1.0,\"red\",1e1\n1,+2,blue,30.0\n2,NaN,red,20\n3,6,,50\n4,7,red,\n",
        "x,colour,y,,\n1,red,10,,\n2,blue,30,,\n?,red,20,,\n6,,50,,\n"
      })
  void aFileAsPeopleSaveItEncodesLikeTheCleanOne(String text) {
    assertThat(hash(read(text))).isEqualTo(hash(read(CLEAN)));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      value = {
        "``| is empty",
        "x,y~| has a header but no rows",
        "x,y~1,2~3~|, row 3, column 'y': the header has 2 cells and this row has 1",
        "x,y~1,2,3~|, row 2, column 3: the header has 2 cells and this row has 3",
        "x,x,y~1,2,3~|, row 1: two columns are named 'x'",
        "Sales,,~x,z,y~1,2,3~1,2,high~2,3,4~|, row 4, column 'y': 'high' is not a number",
        "x,y~70.3kg,2~61.5kg,3~70.3kg,4~|, row 2, column 'x': '70.3kg' is not a plain finite number",
        "x;y~1;2~3;4~5~|, row 4, column 'y': the header has 2 cells and this row has 1",
        "x,y~1,2~3,\"4~5,6~|, row 3 is not valid CSV",
        "x,y~1,2~2,3~~oops,4~|, row 5, column 'x': 'oops' is not a number",
        "x,y~1,2~2d,3~3,4~|, row 3, column 'x': '2d' is not a number",
        "x,y~\"1,200\",2~\"3,400\",3~\"5,600\",4~|, row 2, column 'x': '1,200' could be a decimal or have thousands",
        "x,y~1,2~Inf,3~3,4~|, row 3, column 'x': 'Inf' is not a plain finite number",
        "x,y~1,2~1e999,3~3,4~|, row 3, column 'x': '1e999' is too large",
        "x,y~1,2~2,3~3,high~|, row 4, column 'y': 'high' is not a number",
        "x,y~1,5~2,5.0~|, column 'y': the target is constant",
        "x,y~1,a~2,a~|, column 'y': the target is constant",
        "x,y~1,~2,NA~|, column 'y': no row has a value",
        "x,z~1,2~| has no column 'y'; it has 'x', 'z'"
      })
  void aFaultIsNamedByFileRowAndColumn(String text, String message) {
    assertThatThrownBy(() -> hash(read(text.replace('~', '\n'))))
        .isInstanceOf(InputException.class)
        .hasMessageStartingWith(folder.resolve("t.csv").toString())
        .hasMessageContaining(message);
  }

  @Test
  void textThatIsNotUtf8IsRefused() throws IOException {
    Path file = Files.writeString(folder.resolve("t.csv"), "x,y\ncaf\u00e9,1\n", ISO_8859_1);

    assertThatThrownBy(() -> Table.read(file))
        .hasMessageContaining("row 2, column 'x': the text is not UTF-8");
  }

  @Test
  void aBlankLineInASingleColumnIsARow() {
    assertThat(read("x\n1\n\n3\n\n").numbers("x")).containsExactly(1, Double.NaN, 3);
  }

  @Test
  void identifiersAndConstantsAreLeftOutButNoneIsALevel() {
    StringBuilder text = new StringBuilder("id,same,bags,y\n");
    IntStream.range(0, 20)
        .forEach(
            i -> text.append("p" + i + ",7," + (i % 2 == 0 ? "None" : "Driver") + "," + i + "\n"));

    assertThat(learn(read(text.toString())).terms())
        .extracting(Term::name)
        .containsExactly("(Intercept)", "bags=None");
    assertThat(notices).hasSize(2);
  }

  @Test
  void accentsAreOneLabelHoweverEncodedAndLookalikesAreNoted() {
    Table table = read("c,y\ncaf\u00e9,1\ncafe\u0301,2\nTea,3\ntea,4\n");

    assertThat(learn(table).terms())
        .extracting(Term::name)
        .containsExactly("(Intercept)", "c=caf\u00e9");
    assertThat(notices)
        .singleElement()
        .asString()
        .contains("'Tea' and 'tea', which are taken as one");
  }

  @Test
  void numbersThatAreClassesSortByValue() {
    Table table = read("y,two\n10,1\n9.0,0\n9,1.0\n1.000e+01,0.000e+00\n2,0\n");

    assertThat(
            Target.learn(table, "y", Target.Kind.CLASSES, RowWeights.EQUAL, counts -> counts)
                .classes())
        .containsExactly("2", "9", "10");
    assertThat(
            Target.learn(table, "y", Target.Kind.AUTO, RowWeights.EQUAL, counts -> counts)
                .isNumber())
        .isTrue();
    assertThat(
            Target.learn(table, "two", Target.Kind.AUTO, RowWeights.EQUAL, counts -> counts)
                .classes())
        .containsExactly("0", "1");
  }

  @Property(tries = 50, seed = "1")
  void aSplitDividesTheRowsAndKeepsEveryClass(
      @ForAll @IntRange(min = 3, max = 200) int rows, @ForAll long seed) {
    double[] labels = IntStream.range(0, rows).mapToDouble(i -> i == 1 ? 2 : i % 2).toArray();
    Target target = new Target("y", List.of("a", "b", "c"));

    Split split = Split.of(target, labels, 0.25, seed);

    assertThat(IntStream.concat(Arrays.stream(split.kept()), Arrays.stream(split.held())).sorted())
        .containsExactlyElementsOf(IntStream.range(0, rows).boxed().toList());
    assertThat(split.kept()).contains(1);
    assertThat(split.held().length).isBetween(rows / 4 - 1, rows / 4);
  }

  @Test
  void smallClassesTakeTurnsToBeHeldOut() {
    List<String> classes = IntStream.range(0, 30).mapToObj(String::valueOf).toList();
    double[] labels = IntStream.range(0, 120).mapToDouble(i -> i % 30).toArray();

    assertThat(Split.of(new Target("y", classes), labels, 0.2, 1).held()).hasSize(24);
  }

  @Test
  void measurementsThatAreMostlyOneWordAreNotCategories() {
    StringBuilder text = new StringBuilder("x,y\n");
    IntStream.range(0, 40)
        .forEach(i -> text.append((i % 3 == 0 ? i + ".5" : "<1") + "," + i + "\n"));

    assertThatThrownBy(() -> learn(read(text.toString())))
        .hasMessageContaining("row 3, column 'x': '<1' is not a number");
  }

  private Table read(String text) {
    return Table.read(Fixtures.write(folder.resolve("t.csv"), text));
  }

  private Encoding learn(Table table) {
    return new Columns(
            List.of("y"), Target.Kind.AUTO, null, null, List.of(), List.of(), 1, LetterCase.AUTO)
        .learn(table, RowWeights.EQUAL, notices::add);
  }

  private String hash(Table table) {
    Table rows = Target.rowsWith(table, List.of("y"), notices::add);
    return learn(rows).encode(rows, notices::add).hash();
  }

  private static double[] terms(Matrix matrix) {
    try (NDManager manager = Fixtures.manager()) {
      return Host.doubles(matrix.upload(manager, DataType.FLOAT32).terms().swapAxes(1, 2));
    }
  }
}
