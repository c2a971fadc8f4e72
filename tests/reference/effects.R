# Writes effects.json: fixest's fits with absorbed effects. Run it from this folder, with the folder of the Norway
# boards (Seierstad and Opsahl 2011) as its argument. None of those rows is written.
library(fixest)
setFixest_notes(FALSE)
setFixest_nthreads(1)

synthetic <- read.csv("counts.csv")
row <- seq_len(nrow(synthetic)) - 1
synthetic$year <- row %% 7
synthetic$team <- row %/% 3 %% 23

spells <- read.csv(file.path(commandArgs(TRUE)[1], "appointments.csv"))
norway <- do.call(rbind, lapply(2002:2011, function(year) {
  day <- paste0(year, "-08-01")
  held <- spells[spells$start <= day & (spells$end == "" | spells$end >= day), ]
  data.frame(director = held$director_id, firm = held$firm_id, female = held$female, year = year)
}))
norway$y <- ave(norway$year, norway$director, norway$year, FUN = length)
norway$others <- norway$y - 1
norway$size <- ave(norway$year, norway$firm, norway$year, FUN = length)
norway$women <- ave(norway$female + 0, norway$firm, norway$year)
norway$w <- 1 / norway$y

cases <- list(
  list("synthetic", "y ~ x + w | firm", NULL, "firm"),
  list("synthetic", "y ~ x + log(size) | team", NULL, NULL),
  list("synthetic", "y ~ x * sector + offset(log(size)) | year", "w", c("director", "firm")),
  list("synthetic", "y ~ x + x:log(size) | director + firm", "w", c("director", "firm")),
  list("synthetic", "y ~ x:sector | firm + sector^year", NULL, "director"),
  list("synthetic", "y ~ x + x:w + offset(log(size)) | firm + team + year", "w", c("director", "firm")),
  list("norway", "y ~ female * women + log(size) | year", "w", c("director", "firm")),
  list("norway", "y ~ women + female:women + log(size) | firm + director + year", NULL, c("director", "firm")),
  list("norway", "others ~ women + female:women + offset(log(size)) | firm + director + year", "w", c("director", "firm"))
)

numbers <- function(x) paste0("[", paste(sprintf("%.14g", x), collapse = ", "), "]")
texts <- function(x) paste0("[", paste(sprintf('"%s"', x), collapse = ", "), "]")
answers <- sapply(cases, function(case) {
  data <- get(case[[1]])
  data$weight <- if (is.null(case[[3]])) 1 else data[[case[[3]]]]
  fitted_to <- function(rows) fepois(as.formula(case[[2]]), rows, weights = ~weight, fixef.tol = 1e-9, glm.tol = 1e-11)
  # fixest keeps separated rows unless they fill a level, and lets their means fall towards zero. Leave those out too.
  first <- fitted_to(data)
  data <- data[obs(first)[fitted(first) > 1e-4], ]
  fit <- fitted_to(data)
  data <- data[obs(fit), ]
  # Its own null likelihood takes no account of an offset, and differs from this under weights.
  exposure <- if (grepl("offset", case[[2]])) log(data$size) else rep(0, nrow(data))
  null <- glm(data[[all.vars(as.formula(case[[2]]))[1]]] ~ 1, poisson, weights = data$weight, offset = exposure)
  errors <- if (is.null(case[[4]])) vcov(fit, "iid", ssc = ssc(K.adj = FALSE)) else
    vcov(fit, cluster = data[case[[4]]], ssc = ssc(G.df = "conventional"), vcov_fix = FALSE)
  sprintf(
    '{"data": "%s", "formula": "%s", "weights": %s, "cluster": %s, "rows": %d, "log_likelihood": %.14g, "null": %.14g,\n  "coef": %s,\n  "covariance": %s}',
    case[[1]], case[[2]], texts(case[[3]]), texts(case[[4]]), nobs(fit), fit$loglik, logLik(null),
    numbers(coef(fit)), numbers(errors)
  )
})
writeLines(c("[", paste(answers, collapse = ",\n"), "]"), "effects.json")
