#include "runtime/ot/extension.h"

#include <algorithm>

namespace wavegate::ot {
namespace {

/// Removes up to `count` elements from the start of `from`, and returns them.
template <typename T>
std::span<T> takeFirst(std::span<T> &from, size_t count) {
  const std::span<T> first = from.first(std::min(count, from.size()));
  from = from.subspan(first.size());
  return first;
}

size_t cotsIn(std::span<Products> products, std::span<Block> cots) {
  return products.size() * kCotsPerWord + cots.size();
}

} // namespace

Extension::Extension(Channel &channel, const SilentKeys &keys, std::unique_ptr<Expander> expander,
                     Iterations iterations)
    : channel_(channel), keys_(keys), expander_(std::move(expander)),
      iterations_(std::move(iterations)) {}

void Extension::start(SecretVector<Block> cots) {
  if (expander_)
    expander_->setBase(cots);
  else
    spare_ = std::move(cots);
}

void Extension::make(std::span<Products> products, std::span<Block> cots) {
  takeSpare(products, cots);
  std::vector<TreeGroup> groups;
  while (cotsIn(products, cots) != 0)
    groups.push_back(nextGroup(products, cots));
  if (!groups.empty())
    expander_->run(groups, channel_);
}

void Extension::takeSpare(std::span<Products> &products, std::span<Block> &cots) {
  const size_t count = std::min(spare_.size() - spareTaken_, cotsIn(products, cots));
  const std::span<Block> taken = std::span(spare_).subspan(spareTaken_, count);
  if (products.empty())
    std::ranges::copy(taken, takeFirst(cots, count).begin());
  else
    kernels_.hash(keys_.productSalt, keys_.isSender ? &keys_.offset : nullptr, cotNumber_,
                  taken.data(), takeFirst(products, count / kCotsPerWord).data(),
                  count / kCotsPerWord);
  spareTaken_ += count;
  cotNumber_ += count;
}

TreeGroup Extension::nextGroup(std::span<Products> &products, std::span<Block> &cots) {
  const Iteration iteration = iterations_(iteration_);
  const ParameterSet &set = iteration.set;
  TreeGroup group{.iteration = iteration,
                  .base = static_cast<unsigned>(iteration_ % 2),
                  .firstTree = nextTree_,
                  .treeNumber = treeNumber_,
                  .columnNumber = columnNumber_,
                  .cotNumber = cotNumber_};
  const uint32_t toKeep = iteration.kept - std::min(iteration.kept, group.firstColumn());
  const uint32_t room = std::min(set.trees - nextTree_, expander_->mostTrees(!products.empty()));
  group.trees = set.treesFor(std::min<size_t>(toKeep + cotsIn(products, cots), room << set.depth));
  group.kept = std::min(toKeep, group.columns());

  const uint32_t made = group.columns() - group.kept;
  group.products = takeFirst(products, made / kCotsPerWord);
  group.cots = takeFirst(cots, made);
  const size_t handedOut = cotsIn(group.products, group.cots);
  // Only the last group of a call has any.
  spare_.resize(made - handedOut);
  spareTaken_ = 0;
  group.spare = spare_;

  treeNumber_ += group.trees;
  columnNumber_ += group.columns();
  cotNumber_ += handedOut;
  nextTree_ = (nextTree_ + group.trees) % set.trees;
  iteration_ += nextTree_ == 0;
  return group;
}

} // namespace wavegate::ot
