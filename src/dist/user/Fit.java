import dev.synod.FittedModel;
import dev.synod.Spec;
import dev.synod.Synod;
import dev.synod.data.Table;

final class Fit {
  public static void main(String[] args) {
    Table table =
        Table.builder("line")
            .numbers("x", 1, 2, 3, 4, 5)
            .numbers("y", 2.1, 3.9, 6, 8.1, 9.9)
            .build();
    try (FittedModel model = new Synod().fit(table, "y", Spec.defaults())) {
      double middle = model.predict(table).mean()[2];
      System.out.println(model.structure() + " predicts " + middle);
      System.exit(Math.abs(middle - 6) < 0.2 ? 0 : 1);
    }
  }
}
