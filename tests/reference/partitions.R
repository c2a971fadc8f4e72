# Freezes the answers of hclust, cluster and clusterCrit on a synthetic table with repeated rows.
# Run from this folder: Rscript partitions.R
suppressMessages({
  library(cluster)
  library(clusterCrit)
})
set.seed(5)

firms <- round(matrix(rnorm(60 * 3), 60) + matrix(rnorm(4 * 3, sd = 2), 4)[rep(1:4, 15), ], 5)
x <- firms[rep(1:60, sample(1:5, 60, replace = TRUE)), ]
ks <- 2:7

trees <- lapply(c(ward = "ward.D2", single = "single", complete = "complete", average = "average"), function(method) {
  tree <- hclust(dist(x), method)
  list(heights = tail(tree$height, 59), labels = t(cutree(tree, ks)))
})

ward_indices <- do.call(rbind, lapply(ks, function(k) {
  labels <- as.integer(trees$ward$labels[k - 1, ])
  found <- intCriteria(x, labels, c("C_index", "Calinski_Harabasz", "Davies_Bouldin", "Dunn"))
  data.frame(
    found,
    silhouette = mean(silhouette(labels, dist(x))[, "sil_width"]),
    manhattan_silhouette = mean(silhouette(labels, dist(x, "manhattan"))[, "sil_width"])
  )
}))

first_split <- fpc::dudahart2(x, trees$ward$labels[1, ])
once_each <- fpc::dudahart2(firms, cutree(hclust(dist(firms), "ward.D2"), 2), alpha = pnorm(-3.2))

medoids <- lapply(c(euclidean = "euclidean", manhattan = "manhattan"), function(metric) {
  sapply(ks, function(k) pam(x, k, metric = metric)$objective[["swap"]] * nrow(x))
})

ward_cut <- function(x, k) list(cluster = cutree(hclust(dist(x), "ward.D2"), k))
gap <- clusGap(firms, ward_cut, K.max = 7, B = 2000, d.power = 2, verbose = FALSE)$Tab

jsonlite::write_json(
  list(
    x = x, trees = trees, ward_indices = as.list(ward_indices), pam = medoids, duda_hart = first_split$dh,
    duda_hart_critical_once_each = once_each$compare, gap_once_each = gap[, "gap"], gap_se_once_each = gap[, "SE.sim"]
  ),
  "partitions.json",
  digits = NA, auto_unbox = TRUE
)
