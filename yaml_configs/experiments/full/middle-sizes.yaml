# The second and third model of `prepare own`, and one between them, on 20,000 pairs or more.
# All see the tokens that it planned.
systems:
  4+4 at 128: {enc_layers: 4, dec_layers: 4, hidden_size: 128, word_vec_size: 128, transformer_ff: 256}
  4+4 at 256:
    {enc_layers: 4, dec_layers: 4, hidden_size: 256, word_vec_size: 256, transformer_ff: 1024,
     dropout: [0.2], learning_rate: 0.004}
  6+6 at 512:
    {enc_layers: 6, dec_layers: 6, hidden_size: 512, word_vec_size: 512, transformer_ff: 1024,
     dropout: [0.2], optim: adam, admix_weight_decay: 0, learning_rate: 0.0007, warmup_steps: 4000,
     position_encoding: true, max_relative_positions: null}
