# Writes the R files of test_exports.py, with made-up values. Needs bit64, haven and survival.
study <- data.frame(dose = factor(c("", "low", "high"), c("", "low", "high")))
study$cost <- bit64::as.integer64(c(1000, -1, NA))
study$key <- bit64::as.integer64(c("9007199254740993", "9007199254740995", NA))
study$S <- survival::Surv(c(5, 8, 2), c(1, 0, 1))
study$smoker <- haven::labelled_spss(c("y", "x", "n"), na_values = "x")
study$seen <- as.POSIXlt(c("2021-09-22 10:30:00", NA, "2020-01-01 00:00:00"), tz = "UTC")
study$lab <- data.frame(crp = c(1.5, 2, 3), hb = 11:13)
saveRDS(study, "columns.rds")

people <- data.frame(x = 1:4)
lazy <- (function(unused, ...) environment())()
delayedAssign("later", 1, assign.env = lazy)
save(people, lazy, file = "workspace.RData")
