package dev.synod;

/**
 * Each row's uncertainty in two parts. For a number they are standard deviations, whose squares add
 * up to the variance. For classes they are in nats, and add up to the entropy.
 *
 * @param noise what would remain with endless training rows, including which expert a row draws
 * @param knowledge what is due to a lack of them; 0 for a model that has no posterior
 */
@SuppressWarnings("ArrayRecordComponent")
public record Uncertainty(double[] noise, double[] knowledge) {}
