package dev.synod;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import com.google.gson.JsonPrimitive;
import com.google.gson.JsonSerializer;
import com.google.gson.Strictness;
import dev.synod.data.Feature;
import dev.synod.data.FeatureJson;
import dev.synod.nn.Tree;

/** The JSON dialect of spec files and saved models. */
final class Json {
  static final Gson GSON =
      new GsonBuilder()
          .setPrettyPrinting()
          .disableHtmlEscaping()
          .setStrictness(Strictness.STRICT)
          .registerTypeHierarchyAdapter(
              Enum.class,
              (JsonSerializer<Enum<?>>)
                  (choice, type, context) -> new JsonPrimitive(Choices.name(choice)))
          .registerTypeAdapter(
              Tree.class,
              (JsonSerializer<Tree>)
                  (tree, type, context) ->
                      tree.isFlat()
                          ? new JsonPrimitive(tree.experts())
                          : new JsonPrimitive(tree.toString()))
          .registerTypeAdapter(Feature.class, new FeatureJson())
          .create();

  private Json() {}
}
