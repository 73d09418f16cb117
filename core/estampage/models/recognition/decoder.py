"""The LSTM decoder with 2-D attention (poster paper, section 3.3).

In shapes, T counts encoder steps, L characters, and E is `config.embedding`.
"""

import torch
from torch import Tensor, nn

from estampage.models.recognition.config import RecognitionNetworkConfig

MASK_PENALTY = 1e4  # subtracted from the logits of padded steps; finite in half precision


class TwoDimensionalAttention(nn.Module):
    """Attends to each position of a feature map together with its eight neighbors.

    Poster paper, equations 12 to 14, with v the feature map and h the decoder's state:

        g_ij = tanh(conv3x3(v)_ij + W_h h)
        phi_ij = softmax(w_g . g_ij)
        c = sum_ij phi_ij * v_ij

    Args:
        config: Provides the sizes of v, h and g.
    """

    def __init__(self, config: RecognitionNetworkConfig) -> None:
        super().__init__()
        self.keys = nn.Conv2d(config.embedding, config.attention_width, 3, padding=1)
        self.query = nn.Linear(config.decoder_width, config.attention_width, bias=False)
        self.score = nn.Linear(config.attention_width, 1, bias=False)

    def forward(self, values: Tensor, states: Tensor, mask: Tensor) -> Tensor:
        """Compute a context vector for each decoder state.

        Args:
            values: The feature map, (N, E, H, T).
            states: The decoder's states, (N, L, decoder_width).
            mask: 1 at the line's steps and 0 at padding, (N, T).

        Returns:
            (N, L, E).
        """
        keys = self.keys(values).permute(0, 2, 3, 1)
        energy = torch.tanh(keys[:, None] + self.query(states)[:, :, None, None])  # equation 12
        logits = self.score(energy)[..., 0] - MASK_PENALTY * (1 - mask[:, None, None])
        attention = logits.flatten(2).softmax(dim=2)  # equation 13
        return attention @ values.flatten(2).transpose(1, 2)  # equation 14


class AttentionDecoder(nn.Module):
    """Predicts each character from the preceding ones and an attended feature map.

    Args:
        config: The network's configuration.
    """

    def __init__(self, config: RecognitionNetworkConfig) -> None:
        super().__init__()
        self.from_map = nn.Conv2d(config.widths[-1], config.embedding, 1)
        self.from_steps = nn.Linear(config.line_width, config.embedding)
        self.lstm = nn.LSTM(
            config.embedding, config.decoder_width, config.decoder_layers, batch_first=True
        )
        self.attention = TwoDimensionalAttention(config)
        self.predict = nn.Linear(config.decoder_width + config.embedding, config.embedding)

    def forward(self, features: Tensor, steps: Tensor, mask: Tensor, previous: Tensor) -> Tensor:
        """Predict the successor of every character in `previous`.

        Args:
            features: The encoder's feature map, with the line along the last axis,
                (N, C, H, T + 3).
            steps: The encoder's sequence features, (N, T, line_width).
            mask: 1 at the line's steps and 0 at padding, (N, T).
            previous: The embeddings of the characters so far, (N, L, E).

        Returns:
            Embeddings for the classifier, (N, L, E).
        """
        sequence = self.from_steps(steps) * mask[..., None]
        # The slice keeps one column of the map for each step, near the center of its window.
        values = self.from_map(features[..., 1:-2]) + sequence.transpose(1, 2)[:, :, None]
        holistic_feature = sequence.sum(dim=1, keepdim=True) / mask.sum(dim=1)[:, None, None]
        states = self.lstm(torch.cat([holistic_feature, previous], dim=1))[0][:, 1:]
        context_vectors = self.attention(values * mask[:, None, None], states, mask)
        return self.predict(torch.cat([states, context_vectors], dim=2))
