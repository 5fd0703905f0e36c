#include "runtime/ot/cuda/kernels.h"

#include "runtime/device/cuda/aes.cuh"

namespace wavegate::ot::cuda {

/// The AES tables, and nothing secret.
extern __shared__ Label sharedMemory[];

namespace {

__device__ __forceinline__ uint32_t laneOfWarp() { return threadIdx.x % kWarpThreads; }

__device__ __forceinline__ Label counterBlock(uint64_t number) {
  return {static_cast<uint32_t>(number), static_cast<uint32_t>(number >> 32), 0, 0};
}

/// Every thread of the warp gets the XOR of all their labels.
__device__ __forceinline__ Label sumOfWarp(Label sum) {
#pragma unroll
  for (int distance = 1; distance < kWarpThreads; distance *= 2) {
    const auto other = [&](uint32_t word) { return __shfl_xor_sync(kWholeWarp, word, distance); };
    sum = sum ^ Label { other(sum.x), other(sum.y), other(sum.z), other(sum.w) };
  }
  return sum;
}

/// A node of a receiver's level of `count`, given what was stored for it.
__device__ __forceinline__ Label mended(Label stored, uint32_t place, uint32_t count,
                                        const MissingLeaves &missing) {
  const uint32_t distance = (place ^ missing.place) & (count - 1);
  return times((distance & (count / 2 - 1)) != 0, stored) ^ times(distance == 0, missing.hole) ^
         times(distance == count / 2, missing.sibling);
}

/// Splits `Nodes` nodes at a time for each thread, and returns the XOR of this thread's hashes.
template <bool IsSender, int Nodes, unsigned Tables>
__device__ __forceinline__ Label splitLevel(const Aes<Tables> &aes, const RoundKeys &keys,
                                            Label *nodes, uint32_t count,
                                            const MissingLeaves &missing) {
  Label sum{};
#pragma unroll 1
  for (uint32_t first = laneOfWarp(); first < count; first += Nodes * kWarpThreads) {
    Label parents[Nodes];
    Label blocks[Nodes];
#pragma unroll
    for (int i = 0; i < Nodes; ++i) {
      const uint32_t place = first + i * kWarpThreads;
      parents[i] = __ldcg(nodes + place);
      if constexpr (!IsSender)
        parents[i] = mended(parents[i], place, count, missing);
      blocks[i] = sigma(parents[i]);
    }
    aes.encrypt(keys, blocks);
#pragma unroll
    for (int i = 0; i < Nodes; ++i) {
      const uint32_t place = first + i * kWarpThreads;
      const Label hash = blocks[i] ^ sigma(parents[i]);
      __stcg(nodes + place, hash);
      __stcg(nodes + place + count, hash ^ parents[i]);
      sum = sum ^ times(IsSender || place != (missing.place & (count - 1)), hash);
    }
  }
  return sum;
}

/// Thread l of the warp holds level l of the message and of the base.
template <bool IsSender, unsigned Tables>
__global__ void __launch_bounds__(kTreeThreads, 1) growTrees(const GroupArguments group) {
  const Aes<Tables> aes(sharedMemory);
  aes.fillTables();
  __syncthreads();
  const uint32_t tree = threadIdx.x / kWarpThreads * gridDim.x + blockIdx.x;
  if (tree >= group.trees)
    return;

  const uint32_t lane = laneOfWarp();
  const uint32_t depth = group.set.depth;
  const uint64_t number = group.treeNumber + tree;
  Label *const nodes = group.columns + (tree << depth);
  Label own = lane < depth ? group.baseOfTrees[tree * depth + lane] : Label{};
  const uint32_t sides = __ballot_sync(kWholeWarp, own.x & 1);
  // For the receiver, `hole` is the XOR of all the other nodes of the latest level.
  MissingLeaves missing{{}, {}, ~sides};

  Label root[1] = {};
  if constexpr (IsSender) {
    root[0] = counterBlock(number);
    aes.encrypt(group.secrets[1], root);
    own = own ^ times(lane == 0, root[0]);
    root[0] = root[0] ^ times(lane, group.secrets[0]);
  } else {
    if (lane < depth)
      own = own ^ group.levels[tree * depth + lane];
    missing.hole = missing.sibling = sumOfWarp(times(lane == 0, own));
  }
  if (lane < 2)
    __stcg(nodes + lane, root[0]);

  for (uint32_t level = 1; level < depth; ++level) {
    constexpr int kWide = 4;
    const RoundKeys keys = aes.expand(tweaked(group.treeSalt, kTweaksPerTree * number + level));
    const uint32_t count = 1U << level;
    __syncwarp();
    const Label sum = count < kWide * kWarpThreads
                          ? splitLevel<IsSender, 1>(aes, keys, nodes, count, missing)
                          : splitLevel<IsSender, kWide>(aes, keys, nodes, count, missing);
    if constexpr (IsSender) {
      own = own ^ times(lane == level, sumOfWarp(sum));
    } else {
      // A node is the XOR of its children, so the two halves differ by the nodes that were split.
      missing.sibling =
          sumOfWarp(sum ^ times(lane == level, own)) ^ times(sides >> level, missing.hole);
      missing.hole = missing.hole ^ missing.sibling;
    }
  }
  if (IsSender && lane < depth)
    group.levels[tree * depth + lane] = own;
  if (!IsSender && lane == 0)
    group.missing[tree] = missing;
}

template <bool IsSender>
__device__ __forceinline__ Label leafOf(const GroupArguments &group, uint32_t column) {
  Label leaf = __ldcs(group.columns + column);
  uint32_t noise = 0;
  if constexpr (!IsSender) {
    const MissingLeaves missing = group.missing[column >> group.set.depth];
    const uint32_t count = 1U << group.set.depth;
    leaf = mended(leaf, column, count, missing);
    noise = ((column ^ missing.place) & (count - 1)) == 0;
  }
  leaf.x = (leaf.x & ~1U) | noise;
  return leaf;
}

/// The XOR of the ten entries of the secret that a column of the matrix names.
template <unsigned Tables>
__device__ __forceinline__ Label codeWordAt(const Aes<Tables> &aes, const GroupArguments &group,
                                            uint32_t column) {
  Label blocks[2];
  aes.encryptNeighbours(group.matrix, counterBlock(2 * (group.columnNumber + column)), blocks);
  const uint32_t mask = (1U << group.set.secretBits) - 1;
  const auto entry = [&](uint32_t field) { return __ldcg(group.base + (field & mask)); };
  Label sum{};
#pragma unroll
  for (const Label &bytes : blocks)
    sum = sum ^ entry(bytes.x) ^ entry(__byte_perm(bytes.x, bytes.y, 0x6543)) ^
          entry(__byte_perm(bytes.y, bytes.z, 0x5432)) ^ entry(bytes.z >> 8) ^ entry(bytes.w);
  return sum;
}

/// Of the 32 COTs that the threads of a warp hold.
template <bool IsSender, unsigned Tables>
__device__ __forceinline__ Products productsOf(const Aes<Tables> &aes, Label key, Label offset,
                                               Label cot) {
  constexpr int kInputs = IsSender ? 2 : 1;
  Label inputs[kInputs] = {sigma(cot)};
  if constexpr (IsSender)
    inputs[1] = sigma(cot ^ offset);
  uint32_t bits[kInputs];
  aes.encryptToLowBits(key, inputs, bits);
  const uint32_t mask = bits[0] ^ inputs[0].x;
  const uint32_t factor = IsSender ? mask ^ bits[kInputs - 1] ^ inputs[kInputs - 1].x : cot.x;
  return {__ballot_sync(kWholeWarp, factor & 1), __ballot_sync(kWholeWarp, mask & 1)};
}

template <bool IsSender, unsigned Tables>
__global__ void __launch_bounds__(kColumnThreads, 1) makeColumns(const GroupArguments group) {
  const Aes<Tables> aes(sharedMemory);
  const Label offset = IsSender ? group.secrets[0] : Label{};
  aes.fillTables();
  __syncthreads();

  const uint32_t words = (group.trees << group.set.depth) / kCotsPerWord;
  for (uint32_t word = threadIdx.x / kWarpThreads * gridDim.x + blockIdx.x; word < words;
       word += kColumnThreads / kWarpThreads * gridDim.x) {
    const bool isKept = word < group.keptWords;
    const bool isHashed = !isKept && word - group.keptWords < group.hashedWords;
    Products products{};
#pragma unroll 1
    for (uint32_t bit = 0; bit < kCotsPerWord; bit += kWarpThreads) {
      const uint32_t column = word * kCotsPerWord + bit + laneOfWarp();
      const Label cot = leafOf<IsSender>(group, column) ^ codeWordAt(aes, group, column);
      if (isHashed) {
        const uint64_t number = group.cotNumber + (column - group.keptWords * kCotsPerWord);
        const Products half =
            productsOf<IsSender>(aes, tweaked(group.productSalt, number), offset, cot);
        products = {products.factors | half.factors << bit, products.masks | half.masks << bit};
      } else {
        __stcs((isKept ? group.kept : group.columns) + column, cot);
      }
    }
    if (isHashed && laneOfWarp() == 0)
      group.products[word - group.keptWords] = products;
  }
}

} // namespace

const void *treeKernel(bool isSender, unsigned aesTables) {
  return reinterpret_cast<const void *>(
      aesTables == 4 ? (isSender ? growTrees<true, 4> : growTrees<false, 4>)
                     : (isSender ? growTrees<true, 2> : growTrees<false, 2>));
}

const void *columnKernel(bool isSender, unsigned aesTables) {
  return reinterpret_cast<const void *>(
      aesTables == 4 ? (isSender ? makeColumns<true, 4> : makeColumns<false, 4>)
                     : (isSender ? makeColumns<true, 2> : makeColumns<false, 2>));
}

RoundKeys expandPublicKey(Label key) {
  constexpr RoundTable kTable = makeRoundTable();
  RoundKeys keys = {{key}};
  uint32_t roundConstant = 1;
  for (int round = 1; round <= 10; ++round) {
    key.x ^= roundConstant;
    for (int byte = 0; byte < 4; ++byte)
      key.x ^= (kTable.words[key.w >> 8 * ((byte + 1) % 4) & 0xff] >> 8 & 0xff) << 8 * byte;
    key.y ^= key.x;
    key.z ^= key.y;
    key.w ^= key.z;
    keys.ofRound[round] = key;
    roundConstant = doubleInField(roundConstant);
  }
  return keys;
}

} // namespace wavegate::ot::cuda
