"""Runs the task's test on the candidate's code."""

import traceback
from types import ModuleType
from typing import Any

from torch import nn

from ...contract import Job, Stop
from ...worker.candidate.extensions import Extensions
from ...worker.candidate.loader import Loaded
from ...worker.shared import modules
from ...worker.shared.runtime import Runtime
from . import Script
from .shared import ScriptTest


def load(job: Job, task: ModuleType, extensions: Extensions, runtime: Runtime) -> Loaded:
    module = modules.execute("candidate", job.kernel_code)
    test = ScriptTest(Script.parse(job.reference_code).test, module, runtime)

    class Model(nn.Module):
        def forward(self, seed: int) -> Any:
            try:
                return test.run(seed)
            except NameError as error:
                if traceback.extract_tb(error.__traceback__)[-1].filename != str(test.path):
                    raise
                raise Stop("missing_entry_point", f"it defines no `{error.name}` for the test") from None

    return Loaded(Model)
