# One start of flexmix at its default tolerance, with a multinomial gate on the experts' columns.
# Usage: Rscript flexmix.R DATA.csv EXPERTS [SEED]. The target is the column y.
suppressMessages(library(flexmix))
arguments <- commandArgs(trailingOnly = TRUE)
rows <- read.csv(arguments[1])
inputs <- setdiff(names(rows), "y")
set.seed(if (length(arguments) > 2) as.integer(arguments[3]) else 1)
fit <- flexmix(reformulate(inputs, "y"), data = rows, k = as.integer(arguments[2]),
               concomitant = FLXPmultinom(reformulate(inputs)), control = list(minprior = 0))
cat(sprintf('{"logLikelihood": %.3f, "iterations": %d}\n', fit@logLik, fit@iter))
