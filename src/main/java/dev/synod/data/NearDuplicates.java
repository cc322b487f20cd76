package dev.synod.data;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/**
 * Finds rows whose inputs are equal or all but equal, as when a file was joined to itself, a class
 * was oversampled or a subject was measured several times.
 */
final class NearDuplicates {
  private static final double MIN_SHARE = 0.1; // of the rows; fewer do little harm
  private static final int MIN_GROUPS = 20;
  private static final int MIN_GROUPS_PER_CLASS = 5;
  private static final int MAX_DIMENSIONS = 16; // more terms are projected at random
  private static final int QUERY_COUNT = 128;
  private static final int NEIGHBOR_COUNT = 64;
  private static final double GAP_RATIO = 3; // between distances within a group and to another
  private static final int MEASURED_VALUES = 30; // distinct ones, from which a term is continuous

  private NearDuplicates() {}

  /** Empty if inputs repeat seldom, or by chance, as the levels of a few columns do. */
  static Optional<Groups> find(Matrix matrix, Target target) {
    Map<Long, Integer> indices = new HashMap<>();
    int[] ofRow = new int[matrix.rows()];
    Arrays.setAll(
        ofRow, row -> indices.computeIfAbsent(matrix.hashOfTerms(row), _ -> indices.size()));
    Groups equal = new Groups(ofRow, indices.size());
    if (equal.count() < MIN_GROUPS) {
      return Optional.empty();
    }
    float[][] points = project(matrix, equal.firsts());
    return findRadius(points).stream()
        .mapToObj(radius -> merge(equal, points, radius))
        .filter(near -> areDuplicates(near, matrix, target))
        .findAny()
        .or(() -> Optional.of(equal).filter(groups -> areDuplicates(groups, matrix, target)));
  }

  /** Chance repeats neither the targets nor several continuous inputs. */
  private static boolean areDuplicates(Groups groups, Matrix matrix, Target target) {
    int repeatCount = matrix.rows() - groups.count();
    if (repeatCount < MIN_SHARE * matrix.rows()
        || groups.count() < Math.max(MIN_GROUPS, MIN_GROUPS_PER_CLASS * target.classes().size())) {
      return false;
    }
    int[] firsts = groups.firsts();
    double[] targets = matrix.targets();
    long differingCount =
        IntStream.range(0, targets.length)
            .filter(row -> targets[row] != targets[firsts[groups.ofRow()[row]]])
            .count();
    int valueCount = Math.min(MEASURED_VALUES, 3 * firsts.length / 4);
    return (differingCount <= 0.05 * repeatCount && groups.count() >= 50)
        || IntStream.range(1, matrix.width())
                .filter(term ->
                    Arrays.stream(firsts)
                            .mapToDouble(row -> matrix.getTerm(row, term))
                            .distinct()
                            .limit(valueCount)
                            .count()
                        == valueCount)
                .limit(2)
                .count()
            == 2;
  }

  private static float[][] project(Matrix matrix, int[] rows) {
    int termCount = matrix.width() - 1;
    SplittableRandom random = new SplittableRandom(1);
    double[] factors = random.doubles(termCount).map(u -> (u < 0.5 ? -1 : 1) * (0.5 + u)).toArray();
    float[][] points = new float[rows.length][Math.clamp(termCount, 1, MAX_DIMENSIONS)];
    for (int i = 0; i < rows.length; i++) {
      for (int term = 0; term < termCount; term++) {
        points[i][term % MAX_DIMENSIONS] +=
            (float)
                (matrix.getTerm(rows[i], term + 1)
                    * (termCount > MAX_DIMENSIONS ? factors[term] : 1));
      }
    }
    return points;
  }

  /** The largest distance that many points have a neighbor within, and few have one just beyond. */
  private static OptionalDouble findRadius(float[][] points) {
    int neighborCount = Math.min(NEIGHBOR_COUNT, points.length / 4);
    List<double[]> nearest =
        Arrays.stream(Split.random(QUERY_COUNT, points.length, 1))
            .mapToObj(query -> findNearest(points, query, neighborCount))
            .toList();
    double[] all = nearest.stream().flatMapToDouble(Arrays::stream).sorted().toArray();
    int tenth = (int) (MIN_SHARE * nearest.size());
    double minRadius = nearest.stream().mapToDouble(each -> each[0]).sorted().toArray()[tenth];
    double maxRadius =
        nearest.stream().mapToDouble(each -> each[neighborCount - 1]).sorted().toArray()[tenth]
            / GAP_RATIO;
    return IntStream.range(0, all.length)
        .filter(i -> all[i] >= minRadius && all[i] < maxRadius)
        .filter(i -> all[Math.min(all.length - 1, i + 1 + i / 5)] > GAP_RATIO * all[i])
        .mapToDouble(i -> all[i])
        .average()
        .stream()
        .map(radius -> Math.sqrt(GAP_RATIO) * radius)
        .findAny();
  }

  /** The ascending distances to the nearest other points. */
  private static double[] findNearest(float[][] points, int query, int count) {
    double[] squares = new double[count];
    Arrays.fill(squares, Double.POSITIVE_INFINITY);
    for (int other = 0; other < points.length; other++) {
      double square = computeSquaredDistance(points[query], points[other]);
      if (other != query && square < squares[count - 1]) {
        int index = count - 1;
        for (; index > 0 && squares[index - 1] > square; index--) {
          squares[index] = squares[index - 1];
        }
        squares[index] = square;
      }
    }
    return Arrays.stream(squares).map(Math::sqrt).toArray();
  }

  /** Leader clustering, in a sweep along the sum of the coordinates. */
  private static Groups merge(Groups equal, float[][] points, double radius) {
    double[] sums =
        Arrays.stream(points)
            .mapToDouble(point ->
                IntStream.range(0, point.length).mapToDouble(i -> point[i]).sum()
                    / Math.sqrt(point.length))
            .toArray();
    List<Integer> leaders = new ArrayList<>();
    int[] groupOfPoint = new int[points.length];
    for (int point :
        IntStream.range(0, points.length)
            .boxed()
            .sorted(Comparator.comparingDouble(i -> sums[i]))
            .toList()) {
      int group = leaders.size();
      for (int i = group - 1; i >= 0 && sums[point] - sums[leaders.get(i)] <= radius; i--) {
        if (computeSquaredDistance(points[point], points[leaders.get(i)]) <= radius * radius) {
          group = i;
          break;
        }
      }
      if (group == leaders.size()) {
        leaders.add(point);
      }
      groupOfPoint[point] = group;
    }
    return Groups.renumber(
        Arrays.stream(equal.ofRow()).map(point -> groupOfPoint[point]).toArray());
  }

  private static double computeSquaredDistance(float[] first, float[] second) {
    float sum = 0;
    for (int i = 0; i < first.length; i++) {
      sum += (first[i] - second[i]) * (first[i] - second[i]);
    }
    return sum;
  }
}
