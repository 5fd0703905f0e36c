// Batches take turns in a few workspaces, each with a stream of its own. While the host carries one
// batch's messages and results, the GPU runs the next.
#include "runtime/ot/cuda/expander.h"

#include "runtime/device/cuda/gpu.h"
#include "runtime/device/cuda/resources.h"
#include "runtime/ot/cuda/kernels.h"

#include <algorithm>
#include <bit>
#include <cassert>

namespace wavegate::ot::cuda {
namespace {

constexpr size_t kWorkspaces = 3;
/// Eight trees for each multiprocessor of a large GPU, in 64 MiB for b12.
constexpr uint32_t kHashedTrees = 4 * kTreesPerMessage;

constexpr size_t kMostColumns = size_t{kHashedTrees} << kB12.depth;

template <typename T, Memory (*Allocate)(size_t, Contents)>
class SecretArray {
public:
  explicit SecretArray(size_t count) : memory_(Allocate(count * sizeof(T), Contents::Secret)) {}
  [[nodiscard]] T *data() const { return memory_.as<T>(); }
  [[nodiscard]] size_t size() const { return memory_.bytes() / sizeof(T); }

private:
  Memory memory_;
};

template <typename T>
using OnGpu = SecretArray<T, Memory::onDevice>;
template <typename T>
using Pinned = SecretArray<T, Memory::pinned>;

struct Workspace {
  OnGpu<Label> columns{kMostColumns};
  OnGpu<MissingLeaves> missing{kHashedTrees};
  OnGpu<Products> products{kMostColumns / kCotsPerWord};
  Pinned<Block> levels{kHashedTrees * kB12.depth};
  Pinned<Products> hostProducts{kMostColumns / kCotsPerWord};
  /// It starts with room for what a tree has to spare, since pinning much memory is slow.
  Pinned<Block> hostCots{1 << kB12.depth};
};

class CudaExpander final : public Expander {
public:
  CudaExpander(const Gpu &gpu, unsigned aesTables, const SilentKeys &keys)
      : gpu_(gpu), aesTables_(aesTables), isSender_(keys.isSender) {
    loadKernel(gpu, treeKernel(isSender_, aesTables));
    loadKernel(gpu, columnKernel(isSender_, aesTables));
    upload(secrets_, SecretVector<Block>{keys.offset, keys.root});
    fixedArguments_.treeSalt = std::bit_cast<Label>(keys.treeSalt);
    fixedArguments_.productSalt = std::bit_cast<Label>(keys.productSalt);
    fixedArguments_.matrix = expandPublicKey(std::bit_cast<Label>(keys.matrix));
    fixedArguments_.secrets = secrets_.data();
  }

  // Wiping goes to the calling thread's GPU.
  ~CudaExpander() override { cudaSetDevice(kDevice); }

  void setBase(std::span<const Block> base) override {
    selectGpu();
    upload(bases_[0], base);
  }

  /// COTs that are not hashed must fit into pinned memory.
  [[nodiscard]] uint32_t mostTrees(bool makesProducts) const override {
    return makesProducts ? kHashedTrees : kTreesPerMessage;
  }

  void run(std::span<const Batch> batches, Channel &channel) override {
    selectGpu();
    size_t finished = 0;
    for (size_t next = 0; finished < batches.size();) {
      if (next < std::min(batches.size(), finished + kWorkspaces)) {
        start(batches[next], next % kWorkspaces, channel);
        ++next;
      } else {
        finish(batches[finished], finished % kWorkspaces, channel);
        ++finished;
      }
    }
  }

private:
  void upload(const OnGpu<Label> &to, std::span<const Block> from) const {
    assert(from.size() <= to.size());
    const Pinned<Block> staging(from.size());
    std::ranges::copy(from, staging.data());
    streams_[0].copy(to.data(), staging.data(), from.size_bytes(), cudaMemcpyHostToDevice);
    streams_[0].wait();
  }

  /// An iteration reads the base that the one before wrote, and writes the one that it read.
  void beginIteration() const {
    for (size_t other = 1; other < kWorkspaces; ++other)
      streams_[0].follow(streams_[other]);
    for (size_t other = 1; other < kWorkspaces; ++other)
      streams_[other].follow(streams_[0]);
  }

  void start(const Batch &batch, size_t index, Channel &channel) {
    if (batch.firstTree == 0)
      beginIteration();
    Workspace &space = workspaces_[index];
    const Stream &stream = streams_[index];
    const size_t plain = batch.cots.size() + batch.spare.size();
    if (plain > space.hostCots.size())
      space.hostCots = Pinned<Block>(kTreesPerMessage << kB12.depth);
    BatchArguments arguments = argumentsOf(batch, space);
    if (!isSender_)
      receiveLevels(channel, batch, space.levels.data());

    constexpr uint32_t kBlockTrees = kTreeThreads / kWarpThreads;
    const uint32_t treeBlocks = std::max(std::min(batch.trees, gpu_.multiprocessors),
                                         (batch.trees + kBlockTrees - 1) / kBlockTrees);
    stream.launch(treeKernel(isSender_, aesTables_), treeBlocks, kTreeThreads, &arguments,
                  aesTables_ * kAesTableBytes);
    stream.launch(columnKernel(isSender_, aesTables_), gpu_.multiprocessors, kColumnThreads,
                  &arguments, aesTables_ * kAesTableBytes);

    stream.copy(space.hostProducts.data(), arguments.products, batch.products.size_bytes(),
                cudaMemcpyDeviceToHost);
    stream.copy(space.hostCots.data(), arguments.columns + batch.columns() - plain,
                plain * sizeof(Block), cudaMemcpyDeviceToHost);
    stream.mark(done_[index]);
  }

  [[nodiscard]] BatchArguments argumentsOf(const Batch &batch, const Workspace &space) const {
    const ParameterSet &set = batch.iteration.set;
    assert(set.depth <= kB12.depth && batch.iteration.kept <= kB12.baseSize());
    BatchArguments arguments = fixedArguments_;
    arguments.set = set;
    arguments.trees = batch.trees;
    arguments.keptWords = batch.kept / kCotsPerWord;
    arguments.hashedWords = batch.products.size();
    arguments.treeNumber = batch.treeNumber;
    arguments.columnNumber = batch.columnNumber;
    arguments.cotNumber = batch.cotNumber;
    arguments.base = bases_[batch.base].data();
    arguments.baseOfTrees = arguments.base + set.firstBaseOf(batch.firstTree);
    arguments.kept =
        batch.kept == 0 ? nullptr : bases_[1 - batch.base].data() + batch.firstColumn();
    arguments.levels = reinterpret_cast<Label *>(space.levels.data());
    arguments.columns = space.columns.data();
    arguments.missing = space.missing.data();
    arguments.products = space.products.data();
    return arguments;
  }

  void finish(const Batch &batch, size_t index, Channel &channel) const {
    const Workspace &space = workspaces_[index];
    done_[index].wait();
    if (isSender_)
      sendLevels(channel, batch, space.levels.data());
    std::copy_n(space.hostProducts.data(), batch.products.size(), batch.products.begin());
    std::copy_n(space.hostCots.data(), batch.cots.size(), batch.cots.begin());
    std::copy_n(space.hostCots.data() + batch.cots.size(), batch.spare.size(), batch.spare.begin());
  }

  Gpu gpu_;
  unsigned aesTables_;
  bool isSender_;
  BatchArguments fixedArguments_{};
  OnGpu<Label> secrets_{2};
  OnGpu<Label> bases_[2] = {OnGpu<Label>(kB12.baseSize()), OnGpu<Label>(kB12.baseSize())};
  Workspace workspaces_[kWorkspaces];
  Event done_[kWorkspaces];
  Stream streams_[kWorkspaces];
};

} // namespace

std::unique_ptr<Expander> makeExpander(const SilentKeys &keys, unsigned aesTables) {
  const Gpu gpu = openGpu();
  return std::make_unique<CudaExpander>(gpu, aesTables != 0 ? aesTables : gpu.mostAesTables(),
                                        keys);
}

} // namespace wavegate::ot::cuda
