package dev.synod.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDate;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** However one table is saved, every command that reads it gives the clean file's result. */
class FileFormsThroughCommandsTest {
  private static final int ROWS = 40;
  private static final int FUTURE = 2; // last rows, which have no target
  private static final String EXACT = " --target sales --method exact";

  @TempDir static Path folder;
  private static Map<String, String> clean = Map.of();

  enum Form {
    CLEAN,
    /** Semicolons, decimal commas, a byte-order mark, CRLF, a title and rows of bare delimiters. */
    EUROPEAN,
    /** Tabs, blank lines, spaces, and other letter case in the header and some labels. */
    TYPED,
    /** Quoted thousands and dates that have the month first, in gzip. */
    AMERICAN,
    /** The European file, in gzip, on standard input. */
    PIPED
  }

  @BeforeAll
  static void readTheCleanFile() throws IOException {
    Files.write(folder.resolve("clean.csv"), bytes(Form.CLEAN));
    run(Form.CLEAN, "fit @clean.csv --out @clean.synod" + EXACT);
    run(Form.CLEAN, "fit @clean.csv --out @series.synod --lags 1" + EXACT);
    clean = results(Form.CLEAN);
    assertThat(clean.get("fit")).contains("day", "unit price (missing)", "region=south");
    assertThat(clean.get("predict")).hasLineCount(1 + ROWS);
    assertThat(clean.get("forecast")).hasLineCount(1 + FUTURE);
  }

  @ParameterizedTest
  @EnumSource(names = "CLEAN", mode = EnumSource.Mode.EXCLUDE)
  void everyCommandGivesTheCleanResult(Form form) throws IOException {
    results(form).forEach((name, result) -> assertThat(result).as(name).isEqualTo(clean.get(name)));
  }

  private static Map<String, String> results(Form form) throws IOException {
    Files.write(folder.resolve("saved"), bytes(form));
    String data = form == Form.PIPED ? "-" : "@saved";
    Map<String, String> results = new LinkedHashMap<>();
    JsonObject fit = json(form, "fit " + data + " --out @own.synod" + EXACT);
    // Terms are named as the header spells them.
    results.put("fit", fit.get("coefficients").toString().toLowerCase(Locale.ROOT));
    results.put("its model, on clean rows", run(form, "predict @own.synod @clean.csv"));
    results.put("predict", run(form, "predict @clean.synod " + data));
    results.put("evaluate", json(form, "evaluate @clean.synod " + data).toString());
    results.put("compare", scores(form, data));
    results.put("compare, from it", scores(form, data + " --test @clean.csv"));
    results.put("compare, on it", scores(form, "@clean.csv --test " + data));
    results.put("forecast", run(form, "forecast @series.synod " + data + " --steps 2 --paths 100"));
    run(form, "describe @clean.synod --report @page.html --data " + data);
    results.put("describe", Files.readString(folder.resolve("page.html")));
    return results;
  }

  private static String scores(Form form, String tables) {
    List<JsonElement> scores = new ArrayList<>();
    for (JsonElement model : json(form, "compare " + tables + EXACT).getAsJsonArray("models")) {
      List.of("rows", "nll", "rmse").forEach(key -> scores.add(model.getAsJsonObject().get(key)));
    }
    assertThat(scores).isNotEmpty().doesNotContainNull();
    return scores.toString();
  }

  private static byte[] bytes(Form form) throws IOException {
    String text =
        switch (form) {
          case CLEAN -> "day,unit price,region,sales\n" + rows(",", "uuuu-MM-dd", "%.2f", form);
          case EUROPEAN, PIPED ->
              ("\ufeffSales by day;;;\n;;;\nday;unit price;region;sales\n"
                      + rows(";", "dd.MM.uuuu", "%,.2f", Form.EUROPEAN)
                      + ";;;\n")
                  .replace("\n", "\r\n");
          case TYPED ->
              "Day \t Unit Price\tREGION \t Sales\n\n" + rows(" \t ", "d MMM uuuu", "%.2f", form);
          case AMERICAN ->
              "Sales, by day\n\n\"day\",\"unit price\",\"region\",\"sales\"\n"
                  + rows(",", "M/d/uuuu", "\"%,.2f\"", form);
        };
    if (form != Form.AMERICAN && form != Form.PIPED) {
      return text.getBytes(UTF_8);
    }
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (GZIPOutputStream zip = new GZIPOutputStream(bytes)) {
      zip.write(text.getBytes(UTF_8));
    }
    return bytes.toByteArray();
  }

  private static String rows(String between, String dates, String numbers, Form form) {
    Locale locale = form == Form.EUROPEAN ? Locale.GERMANY : Locale.US;
    List<String> gaps =
        form == Form.CLEAN ? List.of("") : List.of("NA", "N/A", "#N/A", "null", "?", "NaN", "-");
    Random random = new Random(1);
    StringBuilder text = new StringBuilder();
    for (int row = 0; row < ROWS; row++) {
      String gap = gaps.get(row % gaps.size());
      double price = 500 + 1_500 * random.nextDouble();
      double sales = 2_500 - price + 300 * (row % 2) + 5 * row + 50 * random.nextGaussian();
      String region = row % 2 == 0 ? "north" : "south";
      if (form == Form.TYPED && row == 11) {
        region = "South";
      } else if (row == 8 || row == 15) {
        region = gap;
      }
      text.append(
              String.join(
                  between,
                  LocalDate.of(2024, 1, 1)
                      .plusDays(row)
                      .format(DateTimeFormatter.ofPattern(dates, Locale.US)),
                  row % 5 == 2 && row < 35 ? gap : String.format(locale, numbers, price),
                  region,
                  row >= ROWS - FUTURE ? gap : String.format(locale, numbers, sales)))
          .append('\n');
      if (row == 20 && form != Form.CLEAN) {
        text.append(form == Form.EUROPEAN ? ";;;\n" : "\n");
      }
    }
    return text.toString();
  }

  private static JsonObject json(Form form, String command) {
    return JsonParser.parseString(run(form, command + " --json")).getAsJsonObject();
  }

  /** Its output. A word that starts with {@code @} is a file in the test's folder. */
  private static String run(Form form, String command) {
    String[] words =
        Arrays.stream((command + " --device cpu").split(" ", -1))
            .map(word -> word.startsWith("@") ? folder.resolve(word.substring(1)).toString() : word)
            .toArray(String[]::new);
    StringWriter out = new StringWriter();
    StringWriter err = new StringWriter();
    InputStream usual = System.in;
    try {
      if (form == Form.PIPED) {
        System.setIn(new ByteArrayInputStream(Files.readAllBytes(folder.resolve("saved"))));
      }
      int status = Main.run(new PrintWriter(out), new PrintWriter(err), words);
      assertThat(status).as("%s: %s", command, err).isZero();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } finally {
      System.setIn(usual);
    }
    return out.toString();
  }
}
