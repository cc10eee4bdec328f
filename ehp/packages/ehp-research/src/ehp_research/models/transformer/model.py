"""A transformer encoder that labels every cell in one pass."""

from torch import Tensor, nn

from ehp_research.adapters.grid import GridAdapter
from ehp_research.models.slots.network import SlotNetwork
from ehp_research.models.transformer.settings import TransformerSettings
from ehp_sn.binding import Binding, Pass, Prediction, Step, Tensors


class OnePass(Binding):
    """logits = head(blocks(x)). There is no state, so every update has new cases."""

    def __init__(self, model: TransformerSettings, adapter: GridAdapter) -> None:
        super().__init__(model, None, {})
        self.adapter = adapter
        self.core = SlotNetwork(model, adapter.vocabularies, adapter.shape)
        self.blocks = self.core.stack(model.layers)
        self.head = nn.Linear(model.width, adapter.outputs)

    def _logits(self, inputs: Tensors) -> Tensor:
        slots = self.core.run(self.blocks, self.core.embed(self.adapter.encode(inputs)))
        return self.head(self.core.cells(slots)).float()

    def forward(self, inputs: Tensors, state: Tensors, step: Step) -> Pass:
        return Pass({"logits": self._logits(inputs)})

    def loss(self, outputs: Tensors, targets: Tensors, step: Step) -> Tensor:
        return self.adapter.judge(outputs["logits"], targets)[0]

    def predict(self, inputs: Tensors) -> Prediction:
        return Prediction(self.adapter.decode(self._logits(inputs)))
