"""The sources that the methods text can cite."""

_UAI = "Proceedings of the Conference on Uncertainty in Artificial Intelligence"

REFERENCES = {
    "abn": "Kratzer G, Lewis F, Comin A, Pittavino M, Furrer R. Additive Bayesian network "
    "modeling with the R package abn. J Stat Softw. 2023;105(8):1–41.",
    "aic": "Akaike H. A new look at the statistical model identification. "
    "IEEE Trans Automat Contr. 1974;19(6):716–723.",
    "bic": "Schwarz G. Estimating the dimension of a model. Ann Stat. 1978;6(2):461–464.",
    "mdl": "Rissanen J. Modeling by shortest data description. Automatica. 1978;14(5):465–471.",
    "cox": "Cox DR. Regression models and life-tables. J R Stat Soc B. 1972;34(2):187–220.",
    "ordinal": "McCullagh P. Regression models for ordinal data. "
    "J R Stat Soc B. 1980;42(2):109–142.",
    "mice": "van Buuren S, Groothuis-Oudshoorn K. mice: multivariate imputation by chained "
    "equations in R. J Stat Softw. 2011;45(3):1–67.",
    "pooling": "Rubin DB. Multiple Imputation for Nonresponse in Surveys. New York: Wiley; 1987.",
    "survey": "Lumley T, Scott A. AIC and BIC for modeling with complex survey data. "
    "J Surv Stat Methodol. 2015;3(1):1–18.",
    "firth": "Firth D. Bias reduction of maximum likelihood estimates. "
    "Biometrika. 1993;80(1):27–38.",
    "cg": "Lauritzen SL, Wermuth N. Graphical models for associations between variables, some of "
    "which are qualitative and some quantitative. Ann Stat. 1989;17(1):31–57.",
    "bdeu": "Heckerman D, Geiger D, Chickering DM. Learning Bayesian networks: the combination "
    "of knowledge and statistical data. Mach Learn. 1995;20(3):197–243.",
    "bds": "Scutari M. An empirical-Bayes score for discrete Bayesian networks. "
    "Proc Mach Learn Res. 2016;52:438–448.",
    "bdla": "Cano A, Gómez-Olmedo M, Masegosa AR, Moral S. Locally averaged Bayesian Dirichlet "
    "metrics for learning the structure and the parameters of Bayesian networks. "
    "Int J Approx Reason. 2013;54(4):526–540.",
    "k2": "Cooper GF, Herskovits E. A Bayesian method for the induction of probabilistic "
    "networks from data. Mach Learn. 1992;9(4):309–347.",
    "bge": "Kuipers J, Moffa G, Heckerman D. Addendum on the scoring of Gaussian directed acyclic "
    "graphical models. Ann Stat. 2014;42(4):1689–1691.",
    "koivisto": "Koivisto M, Sood K. Exact Bayesian structure discovery in Bayesian networks. "
    "J Mach Learn Res. 2004;5:549–573.",
    "ordering": "Teyssier M, Koller D. Ordering-based search: a simple and effective algorithm "
    f"for learning Bayesian networks. {_UAI}. 2005:584–590.",
    "pc": "Colombo D, Maathuis MH. Order-independent constraint-based causal structure learning. "
    "J Mach Learn Res. 2014;15:3741–3782.",
    "fci": "Zhang J. On the completeness of orientation rules for causal discovery in the presence "
    "of latent confounders and selection bias. Artif Intell. 2008;172(16–17):1873–1896.",
    "holm": "Holm S. A simple sequentially rejective multiple test procedure. "
    "Scand J Stat. 1979;6(2):65–70.",
    "tabu": "Glover F. Tabu search, part I. ORSA J Comput. 1989;1(3):190–206.",
    "annealing": "Kirkpatrick S, Gelatt CD, Vecchi MP. Optimization by simulated annealing. "
    "Science. 1983;220(4598):671–680.",
    "bootstrap": "Friedman N, Goldszmidt M, Wyner A. Data analysis with Bayesian networks: "
    f"a bootstrap approach. {_UAI}. 1999:196–205.",
    "rubin": "Rubin DB. The Bayesian bootstrap. Ann Stat. 1981;9(1):130–134.",
    "posterior": "Tian J, He R. Computing posterior probabilities of structural features in "
    f"Bayesian networks. {_UAI}. 2009:538–547.",
    "gibbs": "Goudie RJB, Mukherjee S. A Gibbs sampler for learning DAGs. "
    "J Mach Learn Res. 2016;17(30):1–39.",
    "aipw": "Robins JM, Rotnitzky A, Zhao LP. Estimation of regression coefficients when some "
    "regressors are not always observed. J Am Stat Assoc. 1994;89(427):846–866.",
    "e_value": "VanderWeele TJ, Ding P. Sensitivity analysis in observational research: "
    "introducing the E-value. Ann Intern Med. 2017;167(4):268–274.",
}


class Citations(list[str]):
    def __call__(self, key: str) -> str:
        """The number in brackets, in order of first mention; nothing if there is no source."""
        if key not in REFERENCES:
            return ""
        if REFERENCES[key] not in self:
            self.append(REFERENCES[key])
        return f" [{self.index(REFERENCES[key]) + 1}]"
