package dev.synod.data;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.function.Function;
import java.util.function.IntUnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class SplitterTest {
  private final List<String> notices = new ArrayList<>();

  @Property(tries = 30, seed = "1")
  void copiesStayOnOneSideOfFoldsOfOneSize(@ForAll long seed) {
    int[] original = new Random(seed).ints(600, 0, 250).toArray();
    double[] values = Arrays.stream(original).asDoubleStream().toArray();
    assertKeepsTogether(
        original,
        createSplitter(Table.builder("t").numbers("x", values).numbers("y", values)),
        seed);
  }

  @Property(tries = 20, seed = "1")
  void nearDuplicatesStayTogether(@ForAll long seed) {
    Random random = new Random(seed);
    int[] subjects = random.ints(600, 0, 60).toArray();
    Table.Builder table = Table.builder("t").numbers("y", drawBySubject(subjects, 0.1, random));
    IntStream.range(0, 5 + random.nextInt(30))
        .forEach(i -> table.numbers("x" + i, drawBySubject(subjects, 0.01, random)));
    assertKeepsTogether(subjects, createSplitter(table), seed);
  }

  @Property(tries = 20, seed = "1")
  void anIgnoredSubjectColumnGroupsTheRows(@ForAll long seed) {
    Random random = new Random(seed);
    int[] subjects = random.ints(600, 0, 80).toArray();
    Table.Builder table =
        Table.builder("t")
            .numbers("y", drawBySubject(subjects, 0.5, random))
            .numbers("x", random.doubles(600).toArray())
            .text(
                "ignored",
                Arrays.stream(subjects).mapToObj(subject -> "s" + subject).toArray(String[]::new));
    assertKeepsTogether(subjects, createSplitter(table), seed);
  }

  @Property(tries = 30, seed = "1")
  void independentRowsAreSplitOneByOne(@ForAll long seed) {
    Random random = new Random(seed);
    Table.Builder table =
        Table.builder("t")
            .numbers("y", random.doubles(600).toArray())
            .numbers("ignored", random.ints(600, 0, 50).asDoubleStream().toArray())
            .numbers("level", random.ints(600, 0, 100).asDoubleStream().toArray());
    IntStream.range(0, random.nextInt(4))
        .forEach(i -> table.numbers("x" + i, random.doubles(600).toArray()));
    notices.clear();
    assertThat(createSplitter(table).split(0.2, 1).held()).hasSize(120);
    assertThat(notices).isEmpty();
  }

  @Test
  void aTableInTimeOrderIsTestedOnItsLatestRows() {
    for (int direction : new int[] {1, -1}) {
      Splitter splitter =
          createSplitter(
              Table.builder("t")
                  .numbers("y", new Random(1).doubles(100).toArray())
                  .text(
                      "sold",
                      IntStream.range(0, 100)
                          .mapToObj(row ->
                              LocalDate.ofEpochDay(19_000 + (long) direction * row).toString())
                          .toArray(String[]::new)));
      int first = direction > 0 ? 80 : 0;
      assertThat(splitter.splitForTest(0.2, 1).held())
          .isEqualTo(IntStream.range(first, first + 20).toArray());
      assertKeepsTogether(IntStream.range(0, 100).map(row -> row / 2).toArray(), splitter, 1);
    }
  }

  @Test
  void aClassOfTheLatestRowsAloneIsKept() {
    Splitter splitter =
        createSplitter(
            Table.builder("t")
                .text(
                    "y",
                    IntStream.range(0, 100)
                        .mapToObj(row -> row > 96 ? "late" : "c" + row % 2)
                        .toArray(String[]::new))
                .numbers("time", IntStream.range(0, 100).asDoubleStream().toArray()));
    assertThat(splitter.splitForTest(0.2, 1).held()).isEqualTo(IntStream.range(80, 97).toArray());
  }

  @Test
  void aTinyGroupGetsNoFoldAndADominantOneIsNeverHeldOut() {
    Random random = new Random(1);
    Table table =
        Table.builder("t")
            .numbers("x", random.doubles(301).toArray())
            .numbers("y", random.doubles(301).toArray())
            .build();
    Encoding encoding =
        new Columns(
                List.of("y"),
                Target.Kind.AUTO,
                null,
                null,
                List.of(),
                List.of(),
                1,
                LetterCase.AUTO)
            .learn(table, RowWeights.EQUAL, _ -> {});
    Function<IntUnaryOperator, Splitter> group =
        label ->
            Splitter.of(
                table,
                encoding,
                encoding.encode(table, _ -> {}),
                Groups.renumber(IntStream.range(0, 301).map(label).toArray()),
                _ -> {});

    assertThat(group.apply(row -> row / 100).folds(5, 6_000, 1))
        .allMatch(fold -> Arrays.stream(fold.held()).distinct().count() >= 100);
    Splitter dominated = group.apply(row -> Math.max(0, row / 10 - 26));
    assertThat(dominated.folds(5, 6_000, 1)).allMatch(fold -> fold.held()[0] >= 270);
    assertThat(dominated.split(0.2, 1).held()[0]).isGreaterThanOrEqualTo(270);
  }

  private static void assertKeepsTogether(int[] groups, Splitter splitter, long seed) {
    List<Split> folds = splitter.folds(5, 6_000, seed);
    assertThat(folds.stream().map(fold -> fold.held().length).distinct())
        .singleElement()
        .satisfies(size -> assertThat(size).isBetween(groups.length / 5, groups.length / 4));
    assertThat(folds.stream().map(fold -> fold.kept().length).distinct()).hasSize(1);
    assertThat(folds).hasSize(5).allSatisfy(fold -> assertThat(countParted(groups, fold)).isZero());
    assertThat(countParted(groups, splitter.split(0.2, seed))).isZero();
  }

  private static long countParted(int[] groups, Split split) {
    Set<Integer> kept =
        Arrays.stream(split.kept()).mapToObj(row -> groups[row]).collect(Collectors.toSet());
    return Arrays.stream(split.held())
        .map(row -> groups[row])
        .distinct()
        .filter(kept::contains)
        .count();
  }

  private static double[] drawBySubject(int[] subjects, double noiseSd, Random random) {
    double[] centers =
        IntStream.range(0, subjects.length).mapToDouble(_ -> random.nextGaussian()).toArray();
    return Arrays.stream(subjects)
        .mapToDouble(subject -> centers[subject] + noiseSd * random.nextGaussian())
        .toArray();
  }

  private Splitter createSplitter(Table.Builder builder) {
    Table table = builder.build();
    List<String> ignored = table.has("ignored") ? List.of("ignored") : List.of();
    Encoding encoding =
        new Columns(
                List.of("y"), Target.Kind.AUTO, null, null, ignored, List.of(), 1, LetterCase.AUTO)
            .learn(table, RowWeights.EQUAL, _ -> {});
    return Splitter.of(table, encoding, encoding.encode(table, _ -> {}), null, notices::add);
  }
}
