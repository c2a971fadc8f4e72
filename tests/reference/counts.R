# Freezes R's count regressions of a synthetic table. From this folder: Rscript counts.R
suppressPackageStartupMessages({
  library(sandwich)
  library(VGAM)
})

set.seed(2008)
n <- 400
d <- data.frame(director = sample(150, n, TRUE), firm = sample(60, n, TRUE), x = round(rnorm(n), 3))
d$size <- round(exp(rnorm(60, 3, 1)), 2)[d$firm]
d$sector <- sample(c("a", "b", "c"), 60, TRUE)[d$firm]
d$w <- sample(c(0.25, 0.5, 1, 2), n, TRUE)
mu <- exp(-0.2 + 0.4 * d$x + 0.25 * log(d$size) + 0.3 * (d$sector == "b") + rnorm(150, 0, 0.4)[d$director])
d$y <- rnbinom(n, mu = mu, size = 3)
write.csv(d, "counts.csv", row.names = FALSE, quote = FALSE)

model <- y ~ x + log(size) + sector
errors <- function(v) unname(sqrt(diag(v)))

whole <- function(w) {
  d$w <- w
  fit <- glm(y ~ x + log(size) + sector, poisson, d, weights = w, control = list(epsilon = 1e-14))
  nb <- MASS::glm.nb(y ~ x + log(size) + sector, d, weights = w, control = glm.control(epsilon = 1e-12, maxit = 100))
  list(
    poisson = list(
      coef = unname(coef(fit)), log_likelihood = c(logLik(fit)), alpha = 0, predicted = unname(fitted(fit)[1:5]),
      se = errors(vcov(fit)), se_firm = errors(vcovCL(fit, d["firm"])),
      se_two_way = errors(vcovCL(fit, d[c("director", "firm")]))
    ),
    negbin = list(
      coef = unname(coef(nb)), log_likelihood = nb$twologlik / 2, alpha = 1 / nb$theta,
      predicted = unname(fitted(nb)[1:5])
    )
  )
}

truncated <- function(w) {
  d$w <- w
  positive <- d[d$y > 0, ]
  fit <- vglm(model, pospoisson, positive, weights = w, epsilon = 1e-12, maxit = 200)
  nb <- vglm(model, posnegbinomial(zero = "size"), positive, weights = w, epsilon = 1e-12, maxit = 200)
  list(
    truncated_poisson = list(
      coef = unname(coef(fit)), log_likelihood = logLik(fit), alpha = 0, predicted = c(fitted(fit))[1:5],
      se = errors(vcov(fit))
    ),
    truncated_negbin = list(
      coef = unname(coef(nb)[-2]), log_likelihood = logLik(nb), alpha = unname(exp(-coef(nb)[2])),
      predicted = c(fitted(nb))[1:5]
    )
  )
}

answers <- list(
  versions = sapply(c("sandwich", "VGAM", "MASS"), function(name) format(packageVersion(name)), simplify = FALSE),
  unweighted = c(whole(1), truncated(1)),
  weighted = c(whole(d$w), truncated(d$w))
)
jsonlite::write_json(answers, "counts.json", digits = 12, auto_unbox = TRUE, pretty = TRUE)
