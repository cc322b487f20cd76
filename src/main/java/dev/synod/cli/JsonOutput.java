package dev.synod.cli;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonNull;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import dev.synod.Comparison;
import dev.synod.FittedModel;
import dev.synod.Spec;
import dev.synod.bench.Doctor;
import dev.synod.bench.LayerShape;
import dev.synod.bench.Measurement;
import dev.synod.paper.Results;

/** What {@code --json} prints. A field that does not apply is absent. */
public final class JsonOutput {
  private static final Gson GSON = new Gson();

  private JsonOutput() {}

  static String format(JsonObject json) {
    return new GsonBuilder()
        .setPrettyPrinting()
        .disableHtmlEscaping()
        .serializeNulls()
        .create()
        .toJson(json);
  }

  public static JsonObject fields(Object record) {
    return GSON.toJsonTree(record).getAsJsonObject();
  }

  public static JsonObject of(FittedModel model) {
    JsonObject json = new JsonObject();
    json.addProperty("structure", model.structure());
    json.addProperty("target", model.target());
    json.add("targets", GSON.toJsonTree(model.targets()));
    json.add("features", GSON.toJsonTree(model.features()));
    json.add("classes", GSON.toJsonTree(model.classes()));
    json.add("spec", of(model.spec()));
    json.addProperty("dataHash", model.dataHash());
    json.addProperty("libraryVersion", model.libraryVersion());
    json.asMap().putAll(fields(model.summary()).asMap());
    for (JsonElement coefficient : json.getAsJsonArray("coefficients")) {
      coefficient.getAsJsonObject().asMap().putIfAbsent("sd", JsonNull.INSTANCE);
    }
    return json;
  }

  static JsonObject of(Comparison comparison) {
    JsonObject json = new JsonObject();
    json.addProperty("trainingRows", comparison.trainingRows());
    json.addProperty("testRows", comparison.testRows());
    json.addProperty("device", comparison.device());
    json.addProperty("seconds", comparison.seconds());
    JsonArray models = new JsonArray();
    comparison.models().forEach(entry -> models.add(of(entry)));
    json.add("models", models);
    return json;
  }

  static JsonObject of(Results results) {
    JsonObject json = new JsonObject();
    json.addProperty("device", results.device());
    json.addProperty("seconds", results.seconds());
    JsonArray all = new JsonArray();
    results.experiments().forEach(experiment -> results.json(experiment).forEach(all::add));
    json.add("results", all);
    return json;
  }

  static JsonObject of(LayerShape shape, Measurement sparse, Measurement dense) {
    JsonObject json = fields(shape);
    json.addProperty("device", sparse.device());
    json.addProperty("stepMillis", sparse.millis());
    json.addProperty("spreadMillis", sparse.spreadMillis());
    json.addProperty("denseStepMillis", dense.millis());
    json.addProperty("rowsPerSecond", sparse.rowsPerSecond());
    json.addProperty("peakBytes", sparse.peakBytes());
    return json;
  }

  static JsonObject of(Doctor.Diagnosis diagnosis) {
    JsonObject json = fields(diagnosis);
    json.addProperty("passed", diagnosis.passed());
    return json;
  }

  private static JsonObject of(Comparison.Entry entry) {
    JsonObject json = new JsonObject();
    json.addProperty("name", entry.name());
    json.addProperty("structure", entry.structure());
    json.asMap().putAll(fields(entry.test()).asMap());
    if (entry.validationNll() != null) {
      json.addProperty("validationNll", entry.validationNll());
    }
    json.addProperty("seconds", entry.seconds());
    json.addProperty("rowsPerSecond", entry.rowsPerSecond());
    json.addProperty("predictRowsPerSecond", entry.predictRowsPerSecond());
    json.add("spec", of(entry.spec()));
    return json;
  }

  private static JsonElement of(Spec spec) {
    return JsonParser.parseString(spec.toJson());
  }
}
