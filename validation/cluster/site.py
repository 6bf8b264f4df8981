"""A cluster as the runner sees it: which nodes get which slots."""

import itertools
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from ..backlog import Backlog
from ..contract import Device, Environment, Job, Platform, Settings, SetupError, Verdict
from ..targets.tools import Lack, Toolchain
from ..workshop import ROWS_PER_GPU
from .compiling import peers_of
from .dispatch import Dispatch
from .nodes import Node, survey
from .slots import Post

Record = Callable[[Verdict], None]


class Cluster:
    obstacle: str | None = None

    def __init__(self, settings: Settings, note: Callable[[str], None]) -> None:
        self._settings, self._note = settings, note
        self._nodes = survey(settings, note)
        if not self._nodes:
            raise SetupError(f"--ray {settings.ray}: no node of the cluster can run kernels")
        self._posts = running_posts(self._nodes, settings.workers)
        self.on_gpu = self._posts[0].on_gpu
        self.gpus_for_one_job = int(self.on_gpu)  # a slot has one
        if settings.device is Device.GPU and not self.on_gpu:
            raise SetupError("--device gpu: the cluster has no usable GPU; use --device cpu or --device none")
        self.environments = {post.node.abilities.environment for post in self._posts}

    def judge(self, backlog: Backlog, record: Record) -> None:
        self.dispatch(self._posts, backlog.groups(sum(post.workers for post in self._posts)), record)

    def target(self, arch: str) -> "_ClusterTarget":
        posts = target_posts(self._nodes, arch, self._settings.workers)
        return _ClusterTarget(self, posts, *posts[0].node.abilities.targets[arch])

    def dispatch(self, posts: Sequence[Post], groups: Iterator[list[Job]], record: Record) -> None:
        Dispatch(self._settings, record, self._note).run(posts, groups)


@dataclass(frozen=True, slots=True, eq=False)
class _ClusterTarget:
    cluster: Cluster
    posts: Sequence[Post]
    environment: Environment
    tools: Toolchain | Lack

    def compile(self, jobs: Iterator[Job], record: Record) -> None:
        # A few to a group, so that a slot's share fills its batches.
        groups = iter(lambda: list(itertools.islice(jobs, 4)), [])
        self.cluster.dispatch(self.posts, groups, record)


def running_posts(nodes: Sequence[Node], workers: int | None) -> list[Post]:
    """One for each GPU, or else one for each node."""
    with_gpus = [node for node in nodes if node.abilities.environment.platform is Platform.GPU]
    posts = []
    for node in with_gpus:
        peers = peers_of(node, nodes)
        served = sum(peer.gpus for peer in peers_of(node, with_gpus))
        compilers = -(-sum(peer.cores for peer in peers) // served)
        rows = workers or min(ROWS_PER_GPU, max(1, node.cores // node.gpus))
        posts += [Post(node, rows, peers, compilers)] * node.gpus
    return posts or [Post(node, workers or node.cores) for node in nodes]


def target_posts(nodes: Sequence[Node], arch: str, workers: int | None) -> list[Post]:
    """On the nodes of one toolchain: that with the most cores, among those that have a compiler."""
    cores: Counter[Environment] = Counter()
    for node in nodes:
        cores[node.abilities.targets[arch][0]] += node.cores
    best = max(cores, key=lambda each: (each.compiler is not None, cores[each], repr(each)))
    chosen = [node for node in nodes if node.abilities.targets[arch][0] == best]
    return [Post(node, workers or node.cores, target=arch) for node in chosen]
