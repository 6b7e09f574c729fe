from sheetfit.reports.regression.result import RegressionResult as RegressionResult
