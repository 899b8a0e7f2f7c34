# R's answers on the bundled data: Rscript tests/answers/bundled.R > tests/answers/bundled.csv
# test_bundled.py makes the same columns and fits the same models.
library(survival)
nhefs <- na.omit(read.csv("bnengine/examples/nhefs.csv", na.strings = "", stringsAsFactors = TRUE))
rand <- read.csv("bnengine/examples/rand.csv", stringsAsFactors = TRUE)

# Made-up designs over real values.
row <- seq_len(nrow(nhefs)) - 1
nhefs <- transform(
  nhefs, w = 1 + row %% 5, stratum = row %% 12, psu = row %/% 12 %% 3, set = row %/% 8,
  entry = age, exit = age + 1 + systolic_bp %% 10 + 9 * (sex == "male" & age < 50),
  dead = died == "yes",
  activity = factor(exercise, c("little", "moderate", "much"))
)
sets <- subset(nhefs, ave(dead, set) > 0 & ave(dead, set) < 1)
design <- survey::svydesign(~psu, strata = ~stratum, weights = ~w, data = nhefs, nest = TRUE)
knots <- quantile(nhefs$age, c(0.05, 0.35, 0.65, 0.95))
tight <- glm.control(epsilon = 1e-14, maxit = 100)
ns <- splines::ns

fits <- list(
  gaussian = lm(weight ~ age + sex, nhefs),
  binomial = glm(died ~ age + sex, binomial, nhefs, control = tight),
  multinomial = nnet::multinom(exercise ~ age + sex, nhefs, reltol = 1e-16, trace = FALSE),
  poisson = glm(admissions ~ age + sex + offset(log(person_years)), poisson, rand, control = tight),
  negative_binomial = MASS::glm.nb(doctor_visits ~ age + sex, rand, control = tight),
  lognormal = lm(log(weight) ~ age + sex, nhefs),
  ordinal = MASS::polr(activity ~ age + sex, nhefs, Hess = TRUE, control = list(reltol = 1e-16)),
  time_to_event = coxph(Surv(entry, exit, dead) ~ cigarettes + sex, nhefs),
  curve = lm(weight ~ ns(age, knots = knots[2:3], Boundary.knots = knots[-(2:3)]) + sex, nhefs),
  interaction = glm(died ~ age * sex, binomial, nhefs, control = tight),
  clusters = lme4::lmer(mental_health ~ age + sex + (1 | site), rand, REML = FALSE),
  matched = clogit(dead ~ age + sex + strata(set), sets),
  survey = survey::svyglm(died ~ age + sex, design, family = quasibinomial, control = tight)
)

below <- ecdf(nhefs$exit[nhefs$dead])
midrank <- function(time) below(time) + below(time - 0.5)
answers <- lapply(names(fits), function(case) {
  fit <- fits[[case]]
  errors <- sqrt(diag(as.matrix(vcov(fit))))
  at <- tail(which(endsWith(names(errors), "sexmale")), 1)
  slopes <- if (case == "clusters") lme4::fixef(fit) else t(coef(fit))
  loglik <- if (case == "survey") NA else as.numeric(logLik(fit))
  if (case == "lognormal") loglik <- loglik - sum(log(nhefs$weight))
  drift <- if (case == "time_to_event") cox.zph(fit, midrank)$table["sex", "chisq"] else NA
  data.frame(case, loglik, estimate = slopes[at], std_error = unname(errors[at]), drift)
})
write.csv(do.call(rbind, answers), row.names = FALSE, quote = FALSE, na = "")
