"""``caller.py RUNTIME TOOL METHOD SCRATCH`` runs one job and prints its message.

As under Luigi, the runtime is found in one process and used in a fork of it; it is also pickled on the way.
"""

import os
import pickle
import sys
from pathlib import Path

import pandas as pd

from circdem.core.limits import Limits
from circdem.methods.catalogue import load_catalogue
from circdem.methods.recipes import recipe_of
from containers import find_launcher
from containers.batch import Request, run_batch
from containers.contract import MatrixInput

name, tool, method_id, scratch = sys.argv[1:]
runtime = pickle.loads(pickle.dumps(find_launcher(name)))
if os.fork():
    sys.exit(os.waitstatus_to_exitcode(os.wait()[1]))

catalogue = load_catalogue([Path(tool)])
method = catalogue[method_id]
matrix = MatrixInput(pd.DataFrame([[1, 2], [3, 4]]), pd.DataFrame({"condition": ["A", "B"]}))
request = Request(method, "tiny", lambda: matrix, seed=1)
for _, outcome in run_batch(
    runtime, recipe_of(catalogue.tool_of(method)), [request], Limits(), Path(scratch)
):
    print(outcome.message)
