# Freezes mclust's EM from a given partition, for all 14 structures, on three synthetic tables.
# Run from this folder: Rscript mixture.R
suppressMessages(library(mclust))
set.seed(11)

blobs <- function(sizes, columns, spread, units) {
  x <- do.call(rbind, lapply(sizes, function(size) {
    mixing <- diag(columns) + matrix(rnorm(columns^2, sd = 0.35), columns)
    sweep(matrix(rnorm(size * columns), size) %*% mixing, 2, rnorm(columns, sd = spread), "+")
  }))
  start <- rep(seq_along(sizes), sizes)
  misplaced <- runif(length(start)) < 0.15
  start[misplaced] <- sample(length(sizes), sum(misplaced), replace = TRUE)
  list(x = round(sweep(x, 2, units, "*"), 4), start = start)
}

tables <- list(
  overlapping = blobs(c(70, 40), 2, 1.5, c(1, 1)),
  unlike_units = blobs(c(60, 45, 30), 3, 3, c(1, 10, 0.5)),
  five_columns = blobs(c(50, 40, 35, 30), 5, 2.5, rep(1, 5))
)

answers <- lapply(tables, function(table) {
  fits <- expand.grid(structure = mclust.options("emModelNames"), equal = c(FALSE, TRUE), stringsAsFactors = FALSE)
  for (i in seq_len(nrow(fits))) {
    control <- emControl(tol = c(1e-13, 1e-13), itmax = c(1e5, 1e5), equalPro = fits$equal[i])
    fit <- me(table$x, fits$structure[i], unmap(table$start), control = control)
    fits$log_likelihood[i] <- fit$loglik
    fits$parameters[i] <- nMclustParams(fits$structure[i], ncol(table$x), max(table$start), equalPro = fits$equal[i])
    fits$log_certainty[i] <- sum(log(apply(fit$z, 1, max)))
  }
  c(table, list(fits = fits))
})
jsonlite::write_json(list(mclust = as.character(packageVersion("mclust")), tables = answers), "mixture.json",
                     digits = NA, auto_unbox = TRUE)
