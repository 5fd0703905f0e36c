// Tree groups take turns in a few workspaces, each with a stream of its own. While the host carries
// one group's messages and results, the GPU runs the next.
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

  void run(std::span<const TreeGroup> groups, Channel &channel) override {
    selectGpu();
    size_t finished = 0;
    for (size_t next = 0; finished < groups.size();) {
      if (next < std::min(groups.size(), finished + kWorkspaces)) {
        start(groups[next], next % kWorkspaces, channel);
        ++next;
      } else {
        finish(groups[finished], finished % kWorkspaces, channel);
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

  void start(const TreeGroup &group, size_t index, Channel &channel) {
    if (group.firstTree == 0)
      beginIteration();
    Workspace &space = workspaces_[index];
    const Stream &stream = streams_[index];
    const size_t plain = group.cots.size() + group.spare.size();
    if (plain > space.hostCots.size())
      space.hostCots = Pinned<Block>(kTreesPerMessage << kB12.depth);
    GroupArguments arguments = argumentsOf(group, space);
    if (!isSender_)
      receiveLevels(channel, group, space.levels.data());

    constexpr uint32_t kBlockTrees = kTreeThreads / kWarpThreads;
    const uint32_t treeBlocks = std::max(std::min(group.trees, gpu_.multiprocessors),
                                         (group.trees + kBlockTrees - 1) / kBlockTrees);
    stream.launch(treeKernel(isSender_, aesTables_), treeBlocks, kTreeThreads, &arguments,
                  aesTables_ * kAesTableBytes);
    stream.launch(columnKernel(isSender_, aesTables_), gpu_.multiprocessors, kColumnThreads,
                  &arguments, aesTables_ * kAesTableBytes);

    stream.copy(space.hostProducts.data(), arguments.products, group.products.size_bytes(),
                cudaMemcpyDeviceToHost);
    stream.copy(space.hostCots.data(), arguments.columns + group.columns() - plain,
                plain * sizeof(Block), cudaMemcpyDeviceToHost);
    stream.mark(done_[index]);
  }

  [[nodiscard]] GroupArguments argumentsOf(const TreeGroup &group, const Workspace &space) const {
    const ParameterSet &set = group.iteration.set;
    assert(set.depth <= kB12.depth && group.iteration.kept <= kB12.baseSize());
    GroupArguments arguments = fixedArguments_;
    arguments.set = set;
    arguments.trees = group.trees;
    arguments.keptWords = group.kept / kCotsPerWord;
    arguments.hashedWords = group.products.size();
    arguments.treeNumber = group.treeNumber;
    arguments.columnNumber = group.columnNumber;
    arguments.cotNumber = group.cotNumber;
    arguments.base = bases_[group.base].data();
    arguments.baseOfTrees = arguments.base + set.firstBaseOf(group.firstTree);
    arguments.kept =
        group.kept == 0 ? nullptr : bases_[1 - group.base].data() + group.firstColumn();
    arguments.levels = reinterpret_cast<Label *>(space.levels.data());
    arguments.columns = space.columns.data();
    arguments.missing = space.missing.data();
    arguments.products = space.products.data();
    return arguments;
  }

  void finish(const TreeGroup &group, size_t index, Channel &channel) const {
    const Workspace &space = workspaces_[index];
    done_[index].wait();
    if (isSender_)
      sendLevels(channel, group, space.levels.data());
    std::copy_n(space.hostProducts.data(), group.products.size(), group.products.begin());
    std::copy_n(space.hostCots.data(), group.cots.size(), group.cots.begin());
    std::copy_n(space.hostCots.data() + group.cots.size(), group.spare.size(), group.spare.begin());
  }

  Gpu gpu_;
  unsigned aesTables_;
  bool isSender_;
  GroupArguments fixedArguments_{};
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
