from benchopt import BaseObjective


class Objective(BaseObjective):
    name = "idle"
    sampling_strategy = "run_once"

    def set_data(self, values):
        self.values = values

    def get_objective(self):
        return {"values": self.values}

    def evaluate_result(self, score):
        return {"value": score[0]}

    def get_one_result(self):
        return {"score": [0.0]}
