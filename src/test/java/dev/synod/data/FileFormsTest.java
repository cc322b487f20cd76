package dev.synod.data;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.zip.GZIPOutputStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** In these tables, a bar is a line end. */
class FileFormsTest {
  private final List<String> notices = new ArrayList<>();

  private Table read(String text, Format format) {
    return read(text.replace('|', '\n').getBytes(UTF_8), format);
  }

  private Table read(byte[] bytes, Format format) {
    try (Source source = Source.open(new ByteArrayInputStream(bytes), "t", format, notices::add)) {
      return source.table();
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "unit price,kind|1234.5,a|-2,b|,a",
        "unit price;kind|1234,5;a|-2;b|;a",
        "unit price;kind|1.234,5;a|-2;b|N/A;a",
        "sep=;|unit price;kind|1\u00a0234,5;a|\u22122;b|-;a",
        "unit price\tkind|1234.5\ta|-2\tb|n.a.\ta",
        "\ufeff Unit  Price , KIND\r|1234.5 , a\r|-2,b \r|#DIV/0!,a\r|",
        "unit price, kind|\"1,234.50\", \"a\"|(2), \"b\"|None, \"a\"",
        "Prices,|,|unit price,kind|\"$1,234.50\",a|,|-$2,b|NA,a|,|,",
        "Prices, by kind, for 2024||unit price,kind|1234.5,a|2.0-,b|null,a",
        "unit price,kind,|123450%,a,|-200%,b,|?,a,",
        "kind,unit price|a,1234.5|kind,unit price|b,-2|a,|Total,1232.5|Average,616",
        "Prices,Spring,|unit price,kind,n|1234.5,a,1|-2,b,2|,a,3|,Total,6",
        "By year,,|unit price,kind,2024|1234.5,a,1|-2,b,2|,a,3"
      })
  void everyFormGivesTheCleanTable(String text) {
    Table table = new Totals(notices::add).removeFrom(read(text, Format.AUTO));
    assertThat(Arrays.toString(table.numbers("unit price"))).isEqualTo("[1234.5, -2.0, NaN]");
    assertThat(IntStream.range(0, 3).mapToObj(row -> table.label("kind", row)))
        .containsExactly("a", "b", "a");
  }

  @Test
  void gzipIsReadAndACutOneIsRefused() throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (GZIPOutputStream zip = new GZIPOutputStream(bytes)) {
      zip.write("x,y\n1,2\n3,4\n".getBytes(UTF_8));
    }
    assertThat(read(bytes.toByteArray(), Format.AUTO).numbers("y")).containsExactly(2, 4);
    assertThatThrownBy(
            () -> read(Arrays.copyOf(bytes.toByteArray(), bytes.size() - 10), Format.AUTO))
        .isInstanceOf(InputException.class)
        .hasMessageStartingWith("t");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "2024-02-01|2024-02-13",
        "2024/2/1|2024/2/13",
        "01/02/2024|13/02/2024",
        "2/1/24|2/13/24",
        "1.2.2024|13.2.2024",
        "1 Feb 2024|13-Feb-24",
        "February 2024|\"Feb 13, 2024\"",
        "2024-02-01T01:00:00+01:00|2024-02-13 12:00 AM"
      })
  void datesAreDays(String cells) {
    assertThat(read("day|" + cells, Format.AUTO).numbers("day")).containsExactly(19_754, 19_766);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '!',
      value = {
        "x;y|1,234;a|2,500;b!row 2, column 'x': '1,234' could be a decimal or have thousands; pass --decimal",
        "x;y|1.234;a|2.500;b!row 2, column 'x': '1.234' could be a decimal",
        "x,y|01/02/2024,a|03/04/2024,b!row 2, column 'x': '01/02/2024' could have its day or its month first; pass --dates",
        "x,y|13/02/2024,a|14/02/2024,a|02/13/2024,b!row 4, column 'x': '02/13/2024' is not a date written like the others",
        "x,y|1.5,a|\"2,5\",b|3.5,c!row 3, column 'x': '2,5' is not written like the other numbers",
        "x,y|$1,a|$2,a|\u20ac3,b!row 4, column 'x'",
        "x,y|5%,a|6%,a|7,b!row 4, column 'x'",
        "x,y|1,a|two,b|3,c!row 3, column 'x': 'two' is not a number"
      })
  void whatIsAmbiguousOrStrayIsNamed(String text, String message) {
    Table table = read(text, Format.AUTO);
    assertThat(Levels.isNumeric(table, "x")).isTrue();
    assertThatThrownBy(() -> table.numbers("x")).hasMessageStartingWith("t, " + message);
  }

  @Test
  void optionsSettleIt() {
    assertThat(read("x;y|1,234;a", Format.of(null, "comma", null, null)).numbers("x"))
        .containsExactly(1.234);
    assertThat(read("x;y|1,234;a", Format.of(null, "point", null, null)).numbers("x"))
        .containsExactly(1234);
    assertThat(read("x,y|01/02/2024,a", Format.of(null, null, "month-first", null)).numbers("x"))
        .containsExactly(19_724);
    assertThat(read("a:b|x:2024|1:2", Format.of(':', null, null, 2)).numbers("2024"))
        .containsExactly(2);
    assertThat(read("x,y|\"1,234\",a|950,b", Format.AUTO).numbers("x")).containsExactly(1234, 950);
    assertThat(read("x|1,5|2,25", Format.AUTO).numbers("x")).containsExactly(1.5, 2.25);
    assertThat(read("x|1|\"\"", Format.AUTO).rows()).isEqualTo(2);
  }

  @Property(tries = 200, seed = "1")
  void anyNumberSurvivesAnyLocale(
      @ForAll @IntRange(min = -999_999_999, max = 999_999_999) int cents,
      @ForAll @IntRange(max = 3) int which) {
    Locale locale =
        List.of(Locale.US, Locale.GERMANY, Locale.FRANCE, Locale.forLanguageTag("de-CH"))
            .get(which);
    assertThat(read(String.format(locale, "x;y|%,.2f;a", cents / 100.0), Format.AUTO).numbers("x"))
        .containsExactly(cents / 100.0);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '!',
      value = {
        "yes|yes|yes|Yes|no|no![no, yes]",
        "a|A|b|B![A, B, a, b]",
        "None|some|None![None, some]",
        "east|east|east|east.|\uff45\uff41\uff53\uff54|west![east, west]",
        "Red|red|RED|blue![RED, blue]"
      })
  void letterCaseIsASlipOrACode(String cells, String classes) {
    Table table = read("y|" + cells, Format.AUTO);
    Target target = columns(LetterCase.AUTO).learn(table, RowWeights.EQUAL, notices::add).target();
    assertThat(target.classes()).hasToString(classes);
    assertThat(Arrays.stream(target.encode(table)).distinct().count())
        .isEqualTo(target.classes().size());
  }

  @Test
  void evenlyMixedCaseMustBeSettled() {
    Table table = read("y|cat|Cat|cat|Cat|dog", Format.AUTO);
    assertThatThrownBy(() -> columns(LetterCase.AUTO).learn(table, RowWeights.EQUAL, notices::add))
        .hasMessageContaining("pass --label-case");
    assertThat(
            columns(LetterCase.KEEP)
                .learn(table, RowWeights.EQUAL, notices::add)
                .target()
                .classes())
        .hasSize(3);
    assertThat(
            columns(LetterCase.FOLD)
                .learn(table, RowWeights.EQUAL, notices::add)
                .target()
                .classes())
        .hasSize(2);
  }

  @Test
  void aTargetInAnotherCaseIsNoFeatureAndKeysAreLeftOut() {
    Table table =
        read(
            "PassengerId,year,Y"
                + IntStream.range(0, 12)
                    .mapToObj(i -> "|" + i + "," + (2000 + i) + "," + i * i)
                    .collect(Collectors.joining()),
            Format.AUTO);
    assertThat(columns(LetterCase.AUTO).learn(table, RowWeights.EQUAL, notices::add).columns())
        .containsExactly("year");
    assertThat(notices).singleElement().asString().contains("'PassengerId' left out");
  }

  @Test
  void serialNumbersAreNotTakenForDates() {
    Encoding encoding =
        columns(LetterCase.AUTO)
            .learn(
                read("day,y|2024-01-01,1|2024-01-05,2|2024-02-01,4", Format.AUTO),
                RowWeights.EQUAL,
                notices::add);
    assertThatThrownBy(() -> encoding.encodeFeatures(read("day|45300", Format.AUTO), notices::add))
        .hasMessageContaining("row 2, column 'day': '45300' is not a date");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '!',
      value = {"1.500!1,5", "40%!40", "25/01/2020!01/25/2020"})
  void aLaterBatchCannotChangeHowAColumnIsRead(String usual, String other) {
    assertThatThrownBy(() -> lastBatch(usual, other).numbers("x"))
        .hasMessageContaining("row 16386, column 'x': '" + other);
  }

  @Test
  void aLaterBatchKeepsTheOrderOfItsDates() {
    assertThat(lastBatch("25/01/2024", "01/02/2024").numbers("x")).containsExactly(19_754);
  }

  private Table lastBatch(String usual, String last) {
    String text = "x\ty\n" + (usual + "\ta\n").repeat(16_384) + last + "\ta\n";
    try (Source source =
        Source.open(
            new ByteArrayInputStream(text.getBytes(UTF_8)), "t", Format.AUTO, notices::add)) {
      Iterator<Table> batches = source.batches();
      batches.next();
      return batches.next();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"2009-10|2010-11|2012-13", "1-|2-|3-|2"})
  void seasonsAndGradesAreLabels(String cells) {
    assertThat(Levels.isNumeric(read("x|" + cells, Format.AUTO), "x")).isFalse();
  }

  @Test
  void tooManyColumnsAreRefused() {
    assertThatThrownBy(() -> read("a,".repeat(30_000), Format.AUTO))
        .hasMessageContaining("more cells than the limit");
  }

  private static Columns columns(LetterCase letterCase) {
    return new Columns(
        List.of("y"), Target.Kind.AUTO, null, null, List.of(), List.of(), 1, letterCase);
  }
}
