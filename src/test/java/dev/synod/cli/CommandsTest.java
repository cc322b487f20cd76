package dev.synod.cli;

import static dev.synod.Fixtures.SYNOD;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import dev.synod.FittedModel;
import dev.synod.Fixtures;
import dev.synod.Predictions;
import dev.synod.data.Generated;
import dev.synod.data.Table;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CommandsTest {
  private static final String FIT =
      "fit @train.csv --features a,b,group --out @m.synod --epochs 8 ";

  @TempDir Path folder;

  @BeforeEach
  void writeTables() {
    Fixtures.write(folder.resolve("train.csv"), Fixtures.mixed(200, 1));
    Fixtures.write(folder.resolve("test.csv"), Fixtures.mixed(30, 2));
  }

  @Test
  void fitPredictEvaluateAndDescribeAgree() {
    Table complete = Fixtures.selectComplete(Fixtures.mixed(200, 1), "b");
    Fixtures.write(folder.resolve("train.csv"), complete);
    JsonObject fitted = json(FIT + "--target y --experts 3 --top-k 2");
    succeed("predict @m.synod @test.csv --keep y --explain --level 0.5 --out @p.csv");
    Table predicted = Table.read(folder.resolve("p.csv"));

    assertThat(fitted.keySet())
        .contains("rows", "experts", "parameters", "logLikelihood", "bic", "device", "seconds");
    assertThat(fitted.getAsJsonArray("coefficients").get(0).getAsJsonObject().keySet())
        .containsExactlyInAnyOrder("part", "expert", "term", "estimate", "sd");
    assertThat(json("describe @m.synod")).isEqualTo(fitted);
    assertThat(succeed("describe @m.synod").out())
        .contains("3 linear experts, top-2 gate", "(Intercept)", "group=red");
    assertThat(json("evaluate @m.synod @train.csv").get("nll").getAsDouble())
        .isCloseTo(-fitted.get("logLikelihood").getAsDouble() / complete.rows(), within(1e-5));
    assertThat(predicted.columns())
        .containsExactly(
            "y",
            "prediction",
            "sd",
            "lower",
            "upper",
            "expert_1",
            "expert_2",
            "expert_3",
            "responsibility_1",
            "responsibility_2",
            "responsibility_3");
    try (FittedModel model = SYNOD.load(folder.resolve("m.synod"))) {
      Predictions expected = model.predict(Table.read(folder.resolve("test.csv")));
      assertThat(predicted.numbers("prediction")).containsExactly(expected.mean());
      assertThat(predicted.numbers("lower")).containsExactly(expected.quantile(0.25));
    }
  }

  @Test
  void aSamplerReportsItsDiagnosticsAndClassesTheirProbabilities() {
    assertThat(json(FIT + "--target side --model bma --batch 20").keySet())
        .contains("maxRhat", "minEss");
    assertThat(succeed("predict @m.synod @test.csv").out())
        .startsWith("prediction,p_other,p_same\n")
        .hasLineCount(31);
    assertThat(json("predict @m.synod @test.csv").getAsJsonArray("predictions")).hasSize(30);
    assertThat(json("evaluate @m.synod @test.csv").keySet())
        .containsExactly("rows", "nll", "accuracy", "totalWeight");
  }

  @Test
  void emReportsItsStartsAndStandardErrors() {
    JsonObject fitted = json(FIT + "--target y --method em --experts 2,2x2 --restarts 4");
    Fixtures.write(folder.resolve("new.csv"), "a,b,group,y\n1,0,red,14\n1,0,red,\n");

    assertThat(fitted.getAsJsonObject("em").keySet())
        .contains("aic", "icl", "starts", "startsAgreed");
    assertThat(json("describe @m.synod --report @m.html")).isEqualTo(fitted);
    assertThat(succeed("describe @m.synod").out()).contains("standard error", "agreed", "ICL");
    assertThat(
            succeed("predict @m.synod @new.csv --explain --prune 0.01")
                .out()
                .lines()
                .toList()
                .get(2))
        .endsWith(",,");
  }

  @Test
  void aSparsePosteriorListsItsInputsAndSplitsItsUncertainty() {
    succeed(
        "fit @train.csv --target y --features a,b --method vb --prior sparse --experts 2 --out @m.synod");

    assertThat(succeed("describe @m.synod").out())
        .contains("2 sparse linear experts", "inputs kept");
    assertThat(succeed("predict @m.synod @test.csv --uncertainty").out())
        .startsWith("prediction,sd,lower,upper,sd_noise,sd_knowledge\n");
  }

  @Test
  void severalTargetsHaveColumnsAndScoresOfTheirOwn() {
    succeed("fit @train.csv --target y,a --features b,group --experts 2 --out @m.synod");

    assertThat(succeed("predict @m.synod @test.csv").out())
        .startsWith("prediction_y,sd_y,lower_y,upper_y,prediction_a,sd_a,lower_a,upper_a\n");
    assertThat(json("evaluate @m.synod @test.csv").getAsJsonArray("targets")).hasSize(2);
    assertThat(succeed("describe @m.synod --report @m.html --data @test.csv").out())
        .contains("covariance");
  }

  @Test
  void compareRunsOnGeneratedRows() {
    JsonObject first =
        json("compare --epochs 2 --batch 256 --hidden 4")
            .getAsJsonArray("models")
            .get(0)
            .getAsJsonObject();

    assertThat(first.get("name").getAsString()).isEqualTo("moe");
    assertThat(first.keySet())
        .contains("seconds", "rowsPerSecond", "rows", "nll", "rmse", "coverage90");
  }

  @Test
  void reportsAreWrittenBesideTheUsualOutput() {
    succeed(FIT + "--target y --experts 2");

    assertThat(json("describe @m.synod --report @d.html --data @test.csv"))
        .isEqualTo(json("describe @m.synod"));
    assertThat(json("compare @train.csv --target y --method exact --report @c.html").keySet())
        .contains("models");
    assertThat(folder.resolve("d.html"))
        .content()
        .contains("the 30 rows that were scored", "Expert load");
    assertThat(folder.resolve("c.html")).content().contains("<h2>bma-exact</h2>", "Calibration");
  }

  @Test
  void reproduceGivesARowForEachModelAndDegree() {
    JsonObject json = json("reproduce capacity regression --seed 7 --out @figures");

    JsonObject first = json.getAsJsonArray("results").get(0).getAsJsonObject();
    assertThat(json.getAsJsonArray("results")).hasSize(20 + 20);
    assertThat(first.toString())
        .contains("\"experiment\":\"regression\"", "\"model\":\"blr\"", "\"seed\":7");
    assertThat(first.keySet())
        .contains("degree", "mse", "sampledMse", "risk")
        .doesNotContain("accuracy");
    assertThat(folder.resolve("figures").toFile().list())
        .contains("index.html", "capacity.csv", "capacity-four.png");
    assertThat(succeed("reproduce capacity --out @figures").out()).contains("65536", "index.html");
  }

  @Test
  void benchLayerReportsBothSteps() {
    JsonObject json =
        json(
            "bench layer --experts 9 --width 3 --hidden 2 --batch 5 --gate two-level --noise --repeats 2");

    assertThat(json.keySet()).contains("stepMillis", "denseStepMillis", "peakBytes");
    assertThat(json.toString()).contains("\"experts\":9", "\"twoLevel\":true");
  }

  @Test
  void flagsOverrideASpecFile() {
    Fixtures.write(folder.resolve("s.json"), "{\"experts\": 4, \"hidden\": [3], \"seed\": 5}");

    JsonObject spec = json(FIT + "--target y --spec @s.json --experts 2").getAsJsonObject("spec");

    assertThat(spec.toString()).contains("\"experts\":[2]", "\"hidden\":[3]", "\"seed\":5");
  }

  @Test
  void noticesGoToStandardErrorUnlessQuiet() {
    Fixtures.write(folder.resolve("gaps.csv"), "x,y\n1,2\n,3\n3,\n4,5\n5,4\n");
    String command = "fit @gaps.csv --target y --model bma --out @m.synod";

    assertThat(succeed(command).err())
        .contains("device auto: using", "1 row with no 'y' dropped", "1 missing cell in 'x'");
    assertThat(succeed(command + " --quiet").err()).isEmpty();
  }

  @Test
  void copiedTextCannotBecomeAFormula() {
    Fixtures.write(
        folder.resolve("f.csv"), "x,=note,y\n1,=1+1,@a\n2,-5,b\n3, +cmd,@a\n4,007,b\n5,-,b\n");
    succeed("fit @f.csv --target y --features x --epochs 2 --out @m.synod");

    Fixtures.Exit exit = succeed("predict @m.synod @f.csv --keep =note --out @p.csv");

    assertThat(exit.err()).contains("gained a leading apostrophe");
    Table written = Table.read(folder.resolve("p.csv"));
    assertThat(written.text("'=note")).containsExactly("'=1+1", "-5", "' +cmd", "007", "-");
    assertThat(written.text("prediction")).isSubsetOf("'@a", "b");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      value = {
        "fit @none.csv --target y --out @old|none.csv: no such file",
        "fit @train.csv --target zoen --out @old|no column 'zoen'; did you mean 'zone'?",
        "fit @train.csv --target y --ignore grup --out @old|did you mean 'group'?",
        "fit @train.csv --target y --features a,y --out @old|cannot also be a feature",
        "fit @train.csv --target y --out @old --experts 8..2|--experts must be",
        "fit @train.csv --target y --out @old --experts 2 --top-k 3|--top-k 3 is more than --experts 2",
        "fit @train.csv --target y --out @old --learning-rate NaN|--learning-rate must be",
        "fit @train.csv --target y --out @old --gate softmax --top-k 2|--top-k applies only to --gate topk",
        "fit @train.csv --target y --out @old --model bma --experts 2|--experts applies only to --model moe",
        "fit @train.csv --target y --out @old --model moe --method exact|--method exact fits --model bma",
        "fit @train.csv --target y --out @old --experts 65536 --restarts 4096|this fit needs about",
        "fit @train.csv --target side --out @old --method exact|use --method sghmc or vi",
        "fit @train.csv --target zone --out @old --family bernoulli|needs two classes",
        "fit @train.csv --target zone --out @old --family gaussian|row 2, column 'zone'",
        "fit @train.csv --target y --out @old --validation 0 --patience 3|--patience applies only to",
        "fit @train.csv --target q --out @old|no column 'q'; it has 'a', 'b'",
        "fit @train.csv --target y --out @old --threads 0|--threads must be at least 1",
        "fit @train.csv --target y --out @old --device gpu|device must be auto, cpu, cuda",
        "fit @train.csv --target y --out @old --device cuda:99|device cuda:99 cannot be used",
        "fit @train.csv --target y --out @old --spec @train.csv|train.csv is not valid JSON",
        "fit @train.csv --target y --out @old --epoch 3|did you mean '--epochs'?",
        "fit @train.csv --target y --out @train.csv|would overwrite an input file",
        "fit @train.csv --target y --out @no/m.synod|its folder does not exist",
        "fit @train.csv --out @old|--target",
        "compare @train.csv|--target",
        "describe @train.csv|train.csv is damaged or is not a Synod model",
        "predict models/format-1/exact.synod @old --out @test.csv|old has a header but no rows",
        "predict models/format-1/exact.synod @test.csv --level 90 --out @old|--level must be",
        "predict models/format-1/exact.synod @test.csv --keep id --out @old|no column 'id'",
        "describe models/format-1/exact.synod --data @test.csv|--data is for --report",
        "describe models/format-1/exact.synod --data @old --report @test.csv|old has a header but no rows",
        "describe models/format-1/exact.synod --data @old --report @old|old would overwrite an input file",
        "compare @train.csv --target y --report @train.csv|would overwrite an input file",
        "compare @train.csv --target y --report @no/r.html|its folder does not exist",
        "reproduce regresion --out @new|'regresion' is not one of [regression,",
        "reproduce --seeds 0 --out @new|--seeds must be from 1 to 1000",
        "reproduce --temperature NaN --out @new|--temperature must be from",
        "reproduce --out @old|old is a file; name a folder",
        "reproduce capacity --extras --out @new|--extras applies only to",
        "reproduce regression --temperature 0.1 --out @new|--temperature applies only to",
        "bench kernel|'kernel' is not one of [quick,",
        "bench --baseline @old|old is not what",
        "bench layer --gate softmax|'softmax' is not one of",
        "bench layer --experts 1|--experts must be from --top-k",
        "bench layer --experts 16777216 --hidden 4096|this step needs about",
        "doctor --device cuda:99|device cuda:99 cannot be used",
        "fit @train.csv --target y --out @old --resume|need --checkpoint DIR",
        "fit @train.csv --target y --out @old --method exact --checkpoint @new|takes no steps",
        "fit @train.csv --target y --out @old --gate two-level|needs one count in --experts",
        "reproduce|--out",
        "evalute|did you mean 'evaluate'?"
      })
  void badInputGivesOneLineAndChangesNothing(String command, String message) {
    Path old = Fixtures.write(folder.resolve("old"), "precious");

    Fixtures.Exit exit = run(command);

    assertThat(exit.status()).isEqualTo(2);
    assertThat(exit.err()).startsWith("synod: ").contains(message).hasLineCount(1);
    assertThat(exit.out()).isEmpty();
    assertThat(old).hasContent("precious");
    assertThat(folder.toFile().list()).containsExactlyInAnyOrder("old", "train.csv", "test.csv");
  }

  @Test
  void divergingExitsOneWithATraceOnlyIfAsked() {
    Path old = Fixtures.write(folder.resolve("m.synod"), "precious");
    String command = FIT + "--target y --learning-rate 1e9 --quiet";

    Fixtures.Exit exit = run(command);

    assertThat(exit.status()).isEqualTo(1);
    assertThat(exit.err()).contains("diverged").hasLineCount(1);
    assertThat(run(command + " --verbose").err()).contains("\tat dev.synod");
    assertThat(old).hasContent("precious");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "compare",
        "fit",
        "predict",
        "evaluate",
        "describe",
        "reproduce",
        "bench",
        "bench layer",
        "setup cuda",
        "doctor"
      })
  void everyCommandHasHelpWithAnExample(String name) {
    assertThat(succeed(name + " --help").out())
        .contains("Example:", "  synod " + name + " ", "--seed");
  }

  @ParameterizedTest
  @ValueSource(strings = {"fit - --target y --out", "compare - --target y --report"})
  @DisabledOnOs(OS.WINDOWS)
  void outputDoesNotOverwriteTheFileOnStandardInput(String arguments) throws Exception {
    Path input = Fixtures.write(folder.resolve("input.html"), "x,y\n1,2\n2,5\n3,7\n");
    String[] command = (Main.class.getName() + " " + arguments + " input.html").split(" ", -1);

    Fixtures.Exit exit = Fixtures.run(Fixtures.java(folder, command).redirectInput(input.toFile()));

    assertThat(exit.status()).isEqualTo(2);
    assertThat(exit.err()).contains("would overwrite an input file");
    assertThat(input).hasContent("x,y\n1,2\n2,5\n3,7\n");
  }

  @Test
  void aSeriesIsExplainedAndForecast() throws IOException {
    Fixtures.write(folder.resolve("s.csv"), Generated.switching(200, 1));
    succeed(
        "fit @s.csv --target Y --features none --lags 1 --gate markov --experts 2 --restarts 2 --out @m.synod");
    assertThat(succeed("predict @m.synod @s.csv --explain").out().lines().toList())
        .hasSize(201)
        .first()
        .asString()
        .endsWith("filtered_1,filtered_2,regime");
    JsonObject forecast = json("forecast @m.synod @s.csv --steps 3 --report @f.html");
    assertThat(forecast.get("rows").getAsInt()).isEqualTo(3);
    assertThat(
            forecast.getAsJsonArray("predictions").get(2).getAsJsonObject().get("step").getAsInt())
        .isEqualTo(3);
    assertThat(Files.readString(folder.resolve("f.html")))
        .contains("Forecast of y", "most likely made each step");
    assertThat(succeed("completion").out()).contains("forecast", "--header-row");
  }

  private JsonObject json(String command) {
    return JsonParser.parseString(succeed(command + " --json").out()).getAsJsonObject();
  }

  private Fixtures.Exit succeed(String command) {
    Fixtures.Exit exit = run(command);
    assertThat(exit.status()).as(exit.err()).isZero();
    return exit;
  }

  private Fixtures.Exit run(String command) {
    return Fixtures.command(new Main(), folder, command);
  }
}
