"""One call for any result's report."""

from phonara.core.files import PathLike
from phonara.models.trained import TrainedModel
from phonara.report.evaluation import write_evaluation_report
from phonara.report.tracking import write_tracking_report
from phonara.tracking.backtest import Tracking
from phonara.validate.evaluation import Evaluation


def write_report(result: Evaluation | TrainedModel | Tracking, path: PathLike) -> None:
    """Write one HTML file that opens offline. The same result always gives the same file.

    Parameters
    ----------
    result : Evaluation, TrainedModel or Tracking
        A model fresh from `train` adds what it has learned, such as its clusters or its rules.
    path : path
        The file to write.
    """
    if isinstance(result, Tracking):
        write_tracking_report(result, path)
    else:
        write_evaluation_report(result, path)
