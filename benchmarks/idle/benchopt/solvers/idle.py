from typing import ClassVar

from benchopt import BaseSolver


class Solver(BaseSolver):
    name = "idle"
    parameters: ClassVar = {"variant": list(range(5))}

    def set_objective(self, values):
        self.values = values

    def run(self, _):
        pass

    def get_result(self):
        return {"score": self.values[:, self.variant]}
