"""The table of quantities. Each is an Excel formula in the data and in other quantities.

`y` and `x` are the data, `predictors` is all x columns, and `k` is their number. SUM and AVERAGE
go over the observations. `fit` is LINEST with its statistics.
"""

from typing import NamedTuple


class Quantity(NamedTuple):
    """How a figure is calculated."""

    formula: str
    simple: str | None = None  # Excel's own function for it, where there is one predictor


# Other names for expressions. A label may give either, and means the same.
DEFINITIONS = {
    "residual": "y-fitted",
    "sxx": "SUM((x-AVERAGE(x))^2)",
    "sxy": "SUM((x-AVERAGE(x))*(y-AVERAGE(y)))",
    "ss_total": "SUM((y-AVERAGE(y))^2)",
    "ss_regression": "SUM((fitted-AVERAGE(y))^2)",
    "ss_residual": "SUM((y-fitted)^2)",
    "mean_squared_error": "AVERAGE((y-fitted)^2)",
    "root_mean_squared_error": "SQRT(AVERAGE((y-fitted)^2))",
    "mean_absolute_error": "AVERAGE(ABS(y-fitted))",
    "sd_x": "STDEV.S(x)",
    "sd_y": "STDEV.S(y)",
}

QUANTITIES = {
    "observations": Quantity("COUNT(y)"),
    "fit": Quantity("LINEST(y,predictors,TRUE,TRUE)"),
    "slope": Quantity("SLOPE(y,x)"),
    "intercept": Quantity("INDEX(fit,1,k+1)", "INTERCEPT(y,x)"),
    "r": Quantity("CORREL(x,y)"),
    "multiple_r": Quantity("SQRT(r_squared)"),
    "r_squared": Quantity("INDEX(fit,3,1)", "RSQ(y,x)"),
    "adjusted_r_squared": Quantity("1-(1-r_squared)*df_total/df_residual"),
    "standard_error": Quantity("INDEX(fit,3,2)", "STEYX(y,x)"),
    "sample_covariance": Quantity("COVARIANCE.S(x,y)"),
    "population_covariance": Quantity("COVARIANCE.P(x,y)"),
    "df_regression": Quantity("df_total-df_residual"),
    "df_residual": Quantity("observations-k-1", "observations-2"),
    "df_total": Quantity("observations-1"),
    "ms_regression": Quantity("ss_regression/df_regression"),
    "ms_residual": Quantity("ss_residual/df_residual"),
    "f": Quantity("ms_regression/ms_residual"),
    "significance_f": Quantity("F.DIST.RT(f,df_regression,df_residual)"),
}

# Figures with arguments, which the formulas call `first`, `second` and so on.
FUNCTIONS = {
    "coefficient": "INDEX(fit,1,place(first))",  # of a predictor
    "se": "INDEX(fit,2,place(first))",  # of a coefficient, as are t and p
    "t": "first/se(first)",
    "p": "T.DIST.2T(ABS(t(first)),df_residual)",
    "critical_t": "T.INV.2T(first,df_residual)",  # at a significance level
    "critical_f": "F.INV.RT(first,df_regression,df_residual)",
    "se_mean": "standard_error*SQRT(1/observations+(first-AVERAGE(x))^2/sxx)",  # at an x
    "se_prediction": "standard_error*SQRT(1+1/observations+(first-AVERAGE(x))^2/sxx)",
    "lower": "first-critical_t(third)*second",  # estimate, standard error, significance level
    "upper": "first+critical_t(third)*second",
    "solve": "(first-intercept)/slope",  # the x that gives a y
}
