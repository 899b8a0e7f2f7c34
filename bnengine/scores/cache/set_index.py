"""A hash table that numbers (child, parent set) pairs, a batch at a time."""

import numpy as np

from bnengine.arrays import Ints
from bnengine.compiled import kernel


class SetIndex:
    """A key is the child followed by the parents as a bit set, so lookups are exact."""

    def __init__(self, n_nodes: int) -> None:
        self.size = 0
        self._keys = np.zeros((0, 2 + (n_nodes - 1) // 64), np.uint64)
        self._slots = np.full(1, -1, np.int32)

    def add(self, children: Ints, parents: Ints) -> Ints:
        """Each pair's number. New pairs get the next free ones."""
        if self.size + len(children) > len(self._keys):
            capacity = max(1 << (self.size + len(children)).bit_length(), 1024)
            self._keys = np.resize(self._keys, (capacity, self._keys.shape[1]))
            self._slots = np.full(2 * capacity, -1, np.int32)
            _rehash(self._slots, self._keys, self.size)
        numbers, self.size = _add(self._slots, self._keys, self.size, children, parents)
        return numbers

    def subsets(self, children: Ints, parents: Ints) -> Ints:
        """For each parent, the number of the set without it, or -1 if that was never added."""
        return _subsets(self._slots, self._keys, children, parents)

    def pairs(self, numbers: Ints) -> tuple[Ints, Ints]:
        """The children and the padded parents that have these numbers."""
        keys = self._keys[numbers]
        bits = np.unpackbits(keys[:, 1:].astype("<u8").view(np.uint8), axis=1, bitorder="little")
        sizes = bits.sum(axis=1)
        parents = np.full((len(keys), sizes.max(initial=0)), -1, np.int32)
        parents[np.arange(parents.shape[1]) < sizes[:, None]] = bits.nonzero()[1]
        return keys[:, 0].astype(np.int32), parents


@kernel
def _toggle(key: Ints, parent: int) -> None:
    if parent >= 0:
        key[1 + (parent >> 6)] ^= np.uint64(1) << np.uint64(parent & 63)


@kernel
def _write_key(key: Ints, child: int, parents: Ints) -> None:
    key[:] = 0
    key[0] = child
    for parent in parents:
        _toggle(key, parent)


@kernel
def _slot_of(slots: Ints, keys: Ints, key: Ints) -> int:
    mixed = np.uint64(0)
    for word in key:
        mixed = (mixed ^ word) * np.uint64(0x9E3779B97F4A7C15)
        mixed ^= mixed >> np.uint64(29)
    slot = np.int64((mixed * np.uint64(0xBF58476D1CE4E5B9)) >> np.uint64(33))
    while True:
        slot &= len(slots) - 1
        same = True
        if slots[slot] >= 0:
            for word in range(len(key)):
                same &= keys[slots[slot], word] == key[word]
        if same:
            return int(slot)
        slot += 1


@kernel
def _rehash(slots: Ints, keys: Ints, size: int) -> None:
    for number in range(size):
        slots[_slot_of(slots, keys, keys[number])] = number


@kernel
def _add(slots: Ints, keys: Ints, size: int, children: Ints, parents: Ints) -> tuple[Ints, int]:
    numbers = np.empty(len(children), np.int64)
    for s in range(len(children)):
        _write_key(keys[size], children[s], parents[s])
        slot = _slot_of(slots, keys, keys[size])
        if slots[slot] < 0:
            slots[slot] = size
            size += 1
        numbers[s] = slots[slot]
    return numbers, size


@kernel
def _subsets(slots: Ints, keys: Ints, children: Ints, parents: Ints) -> Ints:
    numbers = np.empty(parents.shape, np.int32)
    key = np.empty(keys.shape[1], np.uint64)
    for s in range(len(children)):
        _write_key(key, children[s], parents[s])
        for position, parent in enumerate(parents[s]):
            _toggle(key, parent)
            numbers[s, position] = slots[_slot_of(slots, keys, key)] if parent >= 0 else -1
            _toggle(key, parent)
    return numbers
