package dev.synod.paper;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import com.google.gson.JsonObject;
import com.google.gson.JsonPrimitive;
import com.google.gson.JsonSerializer;
import dev.synod.data.SafeFile;
import dev.synod.report.Figure;
import dev.synod.report.Page;
import dev.synod.report.Sheet;
import dev.synod.report.TextTable;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.commons.lang3.StringUtils;

/**
 * What {@link Paper#run} found.
 *
 * @param temperature of the {@code sghmc} and {@code vi} models
 * @param seconds that the experiments took
 * @param results one for each model, degree and seed
 * @param shatterings from the capacity experiment
 */
public record Results(
    List<Experiment> experiments,
    List<Long> seeds,
    double temperature,
    String device,
    double seconds,
    List<Result> results,
    List<Shattering> shatterings) {
  /** The page's name in the folder. */
  public static final String PAGE = "index.html";

  private static final Gson GSON =
      new GsonBuilder()
          .registerTypeAdapter(
              Experiment.class,
              (JsonSerializer<Experiment>)
                  (name, type, context) -> new JsonPrimitive(name.toString()))
          .create();

  public Results {
    experiments = List.copyOf(experiments);
    seeds = List.copyOf(seeds);
    results = List.copyOf(results);
    shatterings = List.copyOf(shatterings);
  }

  /** One experiment's results. */
  public List<Result> of(Experiment experiment) {
    return results.stream().filter(result -> result.experiment() == experiment).toList();
  }

  /** One experiment's results or shatterings, with the fields that apply to each. */
  public List<JsonObject> json(Experiment experiment) {
    List<?> records = experiment == Experiment.CAPACITY ? shatterings : of(experiment);
    return records.stream()
        .map(record -> {
          JsonObject json = new JsonObject();
          json.addProperty("experiment", experiment.toString());
          json.asMap().putAll(GSON.toJsonTree(record).getAsJsonObject().asMap());
          return json;
        })
        .toList();
  }

  /** The numbers in the figures, summed up over the seeds. */
  public List<TextTable> tables() {
    return experiments.stream().flatMap(e -> Exhibit.of(e, this).tables().stream()).toList();
  }

  /**
   * Writes each figure as a PNG, each experiment's numbers as CSV, and {@link #PAGE}. The folder is
   * made if need be, and files of the same names are replaced.
   */
  public void write(Path folder) {
    SafeFile.makeFolder(folder);
    experiments.forEach(e -> writeCsv(json(e), folder.resolve(e + ".csv")));
    List<Page.Section> sections = new ArrayList<>(List.of(introduction()));
    for (Experiment experiment : experiments) {
      Exhibit exhibit = Exhibit.of(experiment, this);
      Map<String, Figure> figures = exhibit.figures();
      figures.forEach((name, figure) -> figure.write(folder.resolve(name + ".png")));
      sections.add(
          new Page.Section(
              StringUtils.capitalize(experiment.toString()),
              List.of(exhibit.explanation()),
              List.copyOf(figures.values()),
              exhibit.tables()));
    }
    new Page("Peirce in the Machine, reproduced", sections).write(folder.resolve(PAGE));
  }

  private Page.Section introduction() {
    String spread =
        seeds.size() == 1
            ? "This is one run, at seed %d; --seeds adds bands.".formatted(seeds.get(0))
            : "Lines and tables give the median over %d seeds, from seed %d, and bands hold the middle half."
                .formatted(seeds.size(), seeds.get(0));
    return new Page.Section(
        "The run",
        List.of(
            "Experiments from Rushing (2024), \"Peirce in the Machine: How Mixture of Experts Models"
                + " Perform Hypothesis Construction\", arXiv 2406.17150.",
            results.isEmpty() ? "Nothing in it is random." : spread),
        List.of(),
        List.of(
            TextTable.facts("Settings")
                .fact(
                    "temperature of sghmc and vi",
                    results.stream().anyMatch(r -> r.model().equals("vi")) ? temperature : null)
                .fact("seconds", TextTable.fixed(seconds, 1) + " on " + device)));
  }

  private static void writeCsv(List<JsonObject> rows, Path file) {
    Sheet sheet = new Sheet(rows.size());
    rows.stream()
        .flatMap(row -> row.keySet().stream())
        .distinct()
        .forEach(name ->
            sheet.add(name, i -> rows.get(i).has(name) ? rows.get(i).get(name).getAsString() : ""));
    Sheet.Text text = sheet.csv();
    SafeFile.write(file, out -> out.write((text.header() + text.body()).getBytes(UTF_8)));
  }
}
