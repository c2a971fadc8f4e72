# R's answers for the measures, on synthetic data. From this folder: Rscript measures.R
library(cluster)
set.seed(1)
n <- 14
mixed <- data.frame(
  size = round(rlnorm(n), 2), age = round(runif(n, 1, 60)), flat = 5,
  grade = factor(sample(c("low", "mid", "high"), n, TRUE), c("none", "low", "mid", "high"), ordered = TRUE),
  sector = factor(sample(c("bank", "mine", "shop"), n, TRUE)),
  listed = rbinom(n, 1, 0.5), fined = rbinom(n, 1, 0.3)
)
mixed$size[2] <- NA
mixed$grade[5] <- NA
mixed$sector[c(2, 9)] <- NA
mixed$fined[7] <- NA
gower <- function(...) as.vector(daisy(mixed, "gower", ...))

numbers <- matrix(round(rlnorm(20 * 6), 2), 20)[c(1:20, 1, 1, 1, 2, 7), ]
distinct <- numbers[1:20, ]
components <- eigen(cor(t(numbers)))
loadings <- components$vectors[, 1:3] %*% diag(sqrt(components$values[1:3]))
scores <- prcomp(numbers, scale. = TRUE)$x[, 1:3]
nonmetric <- MASS::isoMDS(dist(distinct), trace = FALSE, tol = 1e-9, maxit = 500)

answers <- list(
  mixed = mixed,
  gower = gower(type = list(symm = 6:7)),
  gower_asymmetric = gower(type = list(symm = 6, asymm = 7)),
  gower_weighted = gower(type = list(symm = 6, asymm = 7), weights = c(2, 1, 1, 0.5, 3, 0, 1)),
  numbers = numbers,
  euclidean = as.vector(daisy(numbers)),
  manhattan = as.vector(daisy(numbers, "manhattan")),
  pca_variance = as.vector(dist(scores)),
  pca_equal = as.vector(dist(scale(scores))),
  classical = cmdscale(dist(numbers, "manhattan"), 3),
  nonmetric = nonmetric$points,
  nonmetric_stress = nonmetric$stress / 100,
  q_loadings = unclass(varimax(loadings, eps = 1e-14)$loadings)
)
jsonlite::write_json(answers, "measures.json", digits = 12, dataframe = "columns", na = "null", auto_unbox = TRUE)
