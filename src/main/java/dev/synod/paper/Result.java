package dev.synod.paper;

import org.jspecify.annotations.Nullable;

/**
 * One model's scores on one generated set's test rows. A field that does not apply is null.
 *
 * @param task of the overfitting experiment: {@code regression} or {@code classification}
 * @param vcDimension what the paper calls a classification's correlated VC dimension
 * @param members the experts, posterior draws or bases
 * @param used the experts that lead on some training row, for the overfitting experiment's mixtures
 * @param rows that the model learned from
 * @param mse the squared error of the predictive mean
 * @param sampledMse the squared error that one draw from the predictive is expected to have
 * @param risk {@code mse} with each row weighted by the true density of its target
 * @param loss the cross-entropy; for the overfitting experiment's regression, {@code mse}
 * @param trainLoss the same on the training rows, in the overfitting experiment
 */
public record Result(
    Experiment experiment,
    @Nullable Experiment task,
    int degree,
    @Nullable Integer vcDimension,
    String model,
    @Nullable Integer members,
    @Nullable Integer used,
    int rows,
    long seed,
    @Nullable Double mse,
    @Nullable Double sampledMse,
    @Nullable Double risk,
    @Nullable Double accuracy,
    @Nullable Double loss,
    @Nullable Double trainLoss) {}
