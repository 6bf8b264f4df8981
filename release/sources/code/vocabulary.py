"""One canonical name and one family for each operator, however it is spelled."""

import functools
import re

OTHER_FAMILY = "other"
_SPELLING = re.compile(r"(?:\w+(?:\.|::))*_*([A-Za-z][\w -]*?)_*(?:\(\))?", re.ASCII)
_WORD_BREAK = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|[ -]+")


def _ranks(stems: str) -> str:
    return " ".join(f"{stem}{rank}d" for stem in stems.split() for rank in "123")


FAMILIES = {
    "activation": """relu relu6 leaky_relu prelu rrelu elu selu celu gelu silu mish glu swiglu geglu sigmoid
        logsigmoid tanh hardtanh hardswish hardsigmoid hardshrink softshrink tanhshrink softplus softsign
        threshold softmax softmin log_softmax gumbel_softmax""",
    "elementwise": """add sub mul div neg abs pow square sqrt rsqrt reciprocal exp exp2 expm1 log log2 log10
        log1p logit logaddexp sin cos tan asin acos atan atan2 sinh cosh asinh acosh atanh erf erfc erfinv
        floor ceil round trunc frac sign clamp lerp addcmul addcdiv fmod remainder floor_divide maximum
        minimum where eq ne lt le gt ge isnan isinf isfinite nan_to_num logical_and logical_or logical_not
        logical_xor bitwise_and bitwise_or bitwise_xor bitwise_not digamma lgamma polygamma hypot xlogy
        quantize dequantize""",
    "reduction": """sum mean prod max min argmax argmin std var var_mean norm logsumexp all any median mode
        quantile count_nonzero trace histc bincount dist cdist pairwise_distance cosine_similarity""",
    "scan_sort": "scan cumsum cumprod cummax cummin logcumsumexp diff sort argsort topk kthvalue unique",
    "matmul": "matmul linear bilinear addmm addmv addbmm baddbmm einsum tensordot outer inner kron cross",
    "convolution": f"conv conv_transpose {_ranks('conv conv_transpose')} fold unfold",
    "pooling": _ranks(
        "max_pool avg_pool lp_pool max_unpool adaptive_max_pool adaptive_avg_pool fractional_max_pool"
    ),
    "normalization": "batch_norm layer_norm group_norm instance_norm rms_norm local_response_norm normalize",
    "attention": """attention scaled_dot_product_attention multihead_attention rotary_embedding transformer
        transformer_encoder transformer_decoder transformer_encoder_layer transformer_decoder_layer""",
    "recurrent": "rnn lstm gru rnn_cell lstm_cell gru_cell",
    "loss": """cross_entropy binary_cross_entropy binary_cross_entropy_with_logits kl_div mse_loss l1_loss
        smooth_l1_loss huber_loss nll_loss poisson_nll_loss gaussian_nll_loss ctc_loss hinge_embedding_loss
        cosine_embedding_loss margin_ranking_loss multi_margin_loss soft_margin_loss triplet_margin_loss""",
    "indexing": """embedding embedding_bag gather scatter scatter_add scatter_reduce index_select index_add
        index_copy index_fill index_put masked_fill masked_select masked_scatter take nonzero one_hot
        searchsorted bucketize""",
    "layout": """transpose permute chunk cat stack flip roll repeat repeat_interleave tile pad tril triu diag
        diagonal diag_embed pixel_shuffle pixel_unshuffle channel_shuffle interpolate grid_sample
        affine_grid""",
    "random": "dropout alpha_dropout bernoulli multinomial normal",
    "spectral": "fft ifft rfft irfft fft2 ifft2 rfft2 irfft2 fftn ifftn stft",
    "collective": "all_reduce all_gather reduce_scatter all_to_all broadcast",
    "blas1": "asum axpy copy dot iamax iamin nrm2 rot rotg rotm rotmg scal swap",
    "blas2": """gbmv gemv ger hbmv hemv her her2 hpmv hpr hpr2 sbmv spmv spr spr2 symv syr syr2 tbmv tbsv tpmv
        tpsv trmv trsv""",
    "blas3": "gemm gemmt geam dgmm hemm herk her2k herkx symm syrk syr2k syrkx trmm trsm trtri",
    "solver": """cholesky cholesky_solve householder inverse pinv solve solve_triangular lstsq det slogdet
        lu qr lae2 laev2 lagtf lagts lartg lasrt
        svd eig eigh matrix_exp matrix_power bdsqr bdsvdx csrrf gebd2 gebrd geblttrf geblttrs gelq2 gelqf gels
        geql2 geqlf geqr2 geqrf gerq2 gerqf gesv gesvd gesvdj gesvdx getf2 getrf getri getrs heev heevd heevdj
        heevdx heevj heevx hegs2 hegst hegv hegvd hegvdj hegvdx hegvj hegvx hetd2 hetrd labrd lacgv larf larfb
        larfg larft lasr laswp lasyf latrd lauum org2l org2r orgbr orgl2 orglq orgql orgqr orgtr orm2l orm2r
        ormbr orml2 ormlq ormql ormqr ormtr posv potf2 potrf potri potrs stebz stedc stedcj stedcx stein steqr
        sterf syev syevd syevdj syevdx syevj syevx sygs2 sygst sygv sygvd sygvdj sygvdx sygvj sygvx sytd2
        sytf2 sytrd sytrf ung2l ung2r ungbr ungl2 unglq ungql ungqr ungtr unm2l unm2r unmbr unml2 unmlq unmql
        unmqr unmtr""",
}

SYNONYMS = {
    "matmul": "mm bmm mv",
    "sub": "subtract rsub",
    "mul": "multiply",
    "div": "divide true_divide",
    "neg": "negative",
    "abs": "absolute",
    "clamp": "clip clamp_min clamp_max",
    "cat": "concat concatenate",
    "transpose": "t swapaxes swapdims",
    "max": "amax",
    "min": "amin",
    "norm": "vector_norm",
    "sigmoid": "expit",
    "silu": "swish",
    "inverse": "inv",
    "interpolate": "upsample",
    "batch_norm": f"{_ranks('batch_norm')} sync_batch_norm",
    "instance_norm": _ranks("instance_norm"),
    "dropout": _ranks("dropout"),
    "pad": _ranks("zero_pad constant_pad reflection_pad replication_pad circular_pad"),
    "attention": "attn",
    "rotary_embedding": "rope rope_embedding rotary",
    "quantize": "quant",
    "dequantize": "dequant",
    "multihead_attention": "multi_head_attention_forward",
    "cross_entropy": "cross_entropy_loss",
    "kl_div": "kl_div_loss",
    "binary_cross_entropy": "bce_loss",
    "binary_cross_entropy_with_logits": "bce_with_logits_loss",
    "all_gather": "all_gather_into_tensor",
    "all_to_all": "all_to_all_single",
    "reduce_scatter": "reduce_scatter_tensor",
    "dot": "dotc dotu",
    "ger": "gerc geru",
}

_FAMILY = {name: family for family, names in FAMILIES.items() for name in names.split()}
_KNOWN = {name.replace("_", ""): name for name in _FAMILY} | {
    synonym.replace("_", ""): name for name, synonyms in SYNONYMS.items() for synonym in synonyms.split()
}


@functools.lru_cache(maxsize=4096)
def canonical_name(spelling: str) -> str:
    """`nn.ReLU`, `F.relu` and `Tensor.relu_` are all `relu`. What is no name stays as it is."""
    if not (match := _SPELLING.fullmatch(spelling)):
        return spelling
    return known_name(re.sub(r"[_ -]", "", match[1]).lower()) or _WORD_BREAK.sub("_", match[1]).lower()


def known_name(letters: str) -> str | None:
    """The canonical name for lower-case letters without separators, such as `layernorm`."""
    return _KNOWN.get(letters)


def family_of(name: str) -> str:
    return _FAMILY.get(name, OTHER_FAMILY)
