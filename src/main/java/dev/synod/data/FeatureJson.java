package dev.synod.data;

import com.google.gson.JsonDeserializationContext;
import com.google.gson.JsonDeserializer;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParseException;
import com.google.gson.JsonSerializationContext;
import com.google.gson.JsonSerializer;
import java.lang.reflect.Type;

/** Saves a feature with a {@code kind} that says which it is. */
public final class FeatureJson implements JsonSerializer<Feature>, JsonDeserializer<Feature> {
  @Override
  public JsonElement serialize(Feature feature, Type type, JsonSerializationContext context) {
    JsonObject json = context.serialize(feature, feature.getClass()).getAsJsonObject();
    json.addProperty(
        "kind",
        feature instanceof NumberFeature
            ? "number"
            : feature instanceof RankFeature ? "rank" : "category");
    return json;
  }

  @Override
  public Feature deserialize(JsonElement json, Type type, JsonDeserializationContext context) {
    String kind = json.getAsJsonObject().get("kind").getAsString();
    return switch (kind) {
      case "number" -> context.deserialize(json, NumberFeature.class);
      case "rank" -> context.deserialize(json, RankFeature.class);
      case "category" -> context.deserialize(json, CategoryFeature.class);
      default -> throw new JsonParseException("unknown kind of feature: " + kind);
    };
  }
}
