#include "compiler/frontend/score_matrix.h"

#include "compiler/frontend/exact.h"

#include <fmt/ranges.h>
#include <llvm/ADT/StringExtras.h>

namespace wavegate::frontend {
namespace {

/// The row of a letter, or of the letter that is scored in its place.
size_t rowOfLetter(const ScoreMatrix &matrix, char letter) {
  // Among the codes for bases, N is any; among those for amino acids, X is.
  const bool isOfBases = matrix.letters.find_first_of("EFILPQ") == std::string::npos;
  const std::string standIns = isOfBases       ? (letter == 'U' ? "TN" : "N")
                               : letter == 'U' ? "CX"
                               : letter == 'O' ? "KX"
                                               : "X";
  for (const char each : letter + standIns)
    if (const size_t row = matrix.letters.find(each); row != std::string::npos)
      return row;
  return std::string::npos;
}

} // namespace

std::string ScoreMatrix::canonicalText() const {
  return fmt::format("{} {}\n", letters, fmt::join(scores, " "));
}

ScoreMatrix parseScoreMatrix(std::string_view text, const Name &file, Reporter &reporter) {
  ScoreMatrix matrix;
  std::string rows;
  size_t number = 0;
  const auto require = [&](bool holds, std::string_view problem) {
    if (!holds)
      reporter.reject(file.range, messages::kBadMatrix, file.text, number, problem);
  };
  for (const llvm::StringRef line : llvm::split(text, '\n')) {
    ++number;
    llvm::SmallVector<llvm::StringRef> words;
    llvm::SplitString(line.split('#').first, words);
    if (words.empty())
      continue;
    if (matrix.letters.empty()) {
      for (const llvm::StringRef word : words) {
        require(word.size() == 1 && !llvm::isDigit(word[0]), "expected single letters");
        require(matrix.letters.find(word.upper()) == std::string::npos, "a letter stands twice");
        matrix.letters += word.upper();
      }
      matrix.scores.resize(words.size() * words.size());
      continue;
    }
    const size_t count = matrix.letters.size();
    const size_t row = words[0].size() == 1 ? matrix.letters.find(words[0].upper()) : count;
    require(row < count, "the row does not start with a letter of the first line");
    require(rows.find(matrix.letters[row]) == std::string::npos, "that letter has a row above");
    require(words.size() == count + 1, "the row does not have one score for each letter");
    rows += matrix.letters[row];
    for (size_t column = 0; column < count; ++column)
      require(!words[column + 1].ltrim('+').getAsInteger(10, matrix.scores[row * count + column]),
              "a score is not a whole number of 32 bits");
  }
  require(!rows.empty() && rows.size() == matrix.letters.size(),
          "the file ends before its last row");
  return matrix;
}

Expr tableOf(const ScoreMatrix &matrix, const Type &alphabet, const Binding &declared,
             Context &context) {
  if (alphabet.kind != Type::Kind::Alphabet)
    context.reporter.reject(declared.type->range, messages::kMatrixAlphabet,
                            context.format(alphabet));
  std::vector<size_t> rows;
  for (const char letter : alphabet.letters)
    if (rows.emplace_back(rowOfLetter(matrix, letter)) == std::string::npos)
      context.reporter.reject(declared.type->range, messages::kNotInMatrix, letter);
  Table &table = context.program.tables.emplace_back(Table{declared.name.text});
  unsigned bits = 1;
  for (const size_t row : rows)
    for (const size_t column : rows) {
      table.cells.push_back(exactOf(matrix.scores[row * matrix.letters.size() + column]));
      bits = std::max(bits, table.cells.back().getBitWidth());
    }
  TypeArena &types = context.program.types;
  const int64_t count = std::ssize(rows);
  const Type *row = types.array(types.integer(bits, true), count, count);
  table.type = types.array(row, count, count);
  // An index of another alphabet would read the wrong scores.
  for (const Type *array : {row, table.type})
    context.letterIndices.emplace(array, LetterIndex{&alphabet, &table, declared.type->range});
  return {.kind = Expr::Kind::Table, .type = table.type, .table = &table};
}

} // namespace wavegate::frontend
