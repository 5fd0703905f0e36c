#pragma once

// The syntax tree. The parser builds it and the checker annotates it in place, after which no
// name needs looking up and every change of representation is an explicit Pack or Convert.

#include "compiler/frontend/diagnostics.h"
#include "compiler/frontend/types.h"
#include "runtime/plan/plan.h"

#include <llvm/ADT/APInt.h>

#include <deque>
#include <optional>
#include <string>
#include <vector>

namespace wavegate::frontend {

/// The deepest nesting of statements and expressions, counted on through calls. A pass may
/// recurse on a checked tree.
constexpr unsigned kMaxDepth = 1000;
/// A left shift by more than this shifts by this.
constexpr uint32_t kMaxShift = 4 * plan::kMaxScalarBits;

struct Function;

struct Name {
  std::string text;
  SourceRange range;
};

/// A constant array or struct.
struct Table {
  std::string name;
  const Type *type = nullptr;     ///< Never symbolic.
  std::vector<llvm::APInt> cells; ///< Exact values, as in Expr::value, each within its cell's type.
};

/// Operations take the exact values of scalars and give an exact value. True is -1.
enum class Op {
  // One operand.
  Negate,
  Complement,
  Not,
  Abs,
  // Two.
  Add,
  Subtract,
  Multiply,
  Divide,     ///< Truncates; x / 0 is 0.
  Remainder,  ///< x % 0 is x.
  ShiftLeft,  ///< The amount is clamped to 0..kMaxShift.
  ShiftRight, ///< Rounds down; a negative amount counts as 0.
  Less,
  LessEqual,
  Greater,
  GreaterEqual,
  Equal,    ///< Also of two arrays or structs with one layout, cell by cell.
  NotEqual, ///< Takes the same operands as Equal.
  BitAnd,
  BitOr,
  BitXor,
  LogicalAnd, ///< The second operand counts only where the first is not zero.
  LogicalOr,  ///< The second operand counts only where the first is zero.
  // Two or more.
  Min,
  Max,
};

/// Over no positions, each gives zero. Of equal values, the first position in the order of the
/// indices is the one that is given.
enum class Reduction { Min, Max, Sum, ArgMin, ArgMax };

/// An expression. None has side effects.
struct Expr {
  enum class Kind {
    Constant,  ///< `value`.
    Size,      ///< `size`, which is not constant.
    Variable,  ///< Function::variables[number].
    Table,     ///< `*table`.
    GridIndex, ///< The index of dimension `number` of Function::grids[grid].
    GridRead,  ///< Function::grids[grid].wires[number], at the position that the operands give.
    Element,   ///< operands[0][operands[1]]; zero if that is outside the array's length.
    Field,     ///< Field `number` of operands[0].
    Operation, ///< `op` on the operands.
    /// operands[0] ? operands[1] : operands[2]. The arms are any two scalars, or both have the
    /// layout of `type`.
    Choice,
    Call, ///< `*callee`; each operand has the layout of its parameter.
    /// The array or struct operands[0], never symbolic, as one number: its first cell gives the
    /// lowest bits, and Type::isSigned tells how it widens.
    Pack,
    /// The low bits of the scalar operands[0], as `type`, which may be an array or struct. If
    /// that is symbolic or has over kMaxNumberBits, the operand is the Constant 0.
    Convert,
    /// `reduction` over cell `number` of the GridRead operands[0], of which some operands are
    /// Spans. A position is given as `type`, with one cell for each Span.
    Reduce,
    Span, ///< The indices from operands[0] to operands[1], or with no operands all of them.

    // The checker leaves none of these.
    Name,     ///< `name`.
    Fraction, ///< A literal of `value` units, with `number` decimal places.
    Letter,   ///< A character literal, with its byte in `number`.
    Text,     ///< A string, in `name`.
    List,     ///< [operands], in a table.
  };

  Kind kind = Kind::Constant;
  Op op = Op::Add;
  Reduction reduction = Reduction::Sum;
  SourceRange range;
  std::vector<Expr> operands;
  std::string name; ///< Of a Name, Field or Call, as written.
  bool parenthesised = false;
  bool isSized = false; ///< A named Constant that derives from a size.

  const Type *type = nullptr; ///< The value always lies within it.
  llvm::APInt value{1, 0};    ///< Signed, in the fewest bits that hold it.
  plan::Affine size;          ///< Over Program::sizes.
  uint32_t number = 0;
  uint32_t grid = 0;
  const Table *table = nullptr;
  const Function *callee = nullptr;
};

/// A type as written. Only the checker reads it.
struct TypeSyntax {
  enum class Kind {
    Named,
    Boolean,
    Int,
    UInt,
    Decimal,
    Digest,
    Enum,
    Alphabet,
    Array,
    Bounded,
    Optional,
    Struct
  };

  Kind kind = Kind::Named;
  SourceRange range;
  std::string text;              ///< The name, or an alphabet's letters.
  std::vector<Name> names;       ///< Members or fields.
  std::vector<TypeSyntax> parts; ///< The element type, or those of the fields.
  std::optional<Expr> size;      ///< A width or a length.
  std::optional<Expr> places;    ///< A Decimal's.
};

/// A name with its type as written. Only the checker reads it.
struct Binding {
  Name name;
  std::optional<TypeSyntax> type; ///< A constant may have none.
};

/// A statement. A *place* is a Variable under any number of Element and Field; a write to an
/// element outside an array's length does nothing. A condition is a scalar, and holds unless zero.
struct Stmt {
  enum class Kind {
    Block, ///< `body`, in order.
    /// Starts the life of Function::variables[number], which ends with the enclosing Block. It
    /// becomes exprs[0], which has its layout, or zero if there is none.
    Declare,
    Assign, ///< The place exprs[0] becomes exprs[1], which has its layout.
    If,     ///< On the condition exprs[0]: body[0], or else body[1] if there is one.
    /// Evaluates the scalars exprs[1] and exprs[2] once. For each number from the one, by `step`,
    /// that is not past the other, stores its low bits in the scalar place exprs[0] and runs
    /// body[0].
    For,
    Grid,  ///< Computes Function::grids[number], which lives until the enclosing Block ends.
    Const, ///< The checker turns it into an empty Block.
    /// Refuses a run that gets here unless exprs[0], a condition on constants and sizes, holds.
    Require,
  };

  Kind kind = Kind::Block;
  SourceRange range;
  std::vector<Expr> exprs;
  std::vector<Stmt> body;
  uint32_t number = 0;
  std::vector<Binding> declared; ///< One, for a Declare or a Const.
  std::string text;              ///< The condition of a Require, however it was spaced.
  /// Of a For: never zero, and negative if it counts down. The checker takes its magnitude from
  /// exprs[3], if one was written, and removes that.
  int64_t step = 1;

  // The checker leaves neither of these.
  std::optional<Op> update; ///< Of an Assign written as `x += e`.
  bool returns = false;     ///< Of a Block that stands for `return`, with its value in `exprs`.
};

struct Dimension {
  Name index;
  std::vector<Expr> bounds; ///< As written.
  plan::Affine low;         ///< Over Program::sizes.
  plan::Affine high;        ///< Included. Below `low`, the grid is empty.
};

struct Slot {
  SourceRange range; ///< From `slot` to the end of the condition.
  std::optional<Expr> when;
  Stmt body; ///< Assigns only variables that belong to the grid, and reaches no Grid statement.
};

struct Grid {
  Name name;
  std::vector<Dimension> dimensions; ///< One to three.
  std::vector<Binding> declared;     ///< The wires as written.
  std::vector<uint32_t> wires;       ///< Their numbers in Function::variables.
  std::vector<Slot> slots;
};

struct Variable {
  Name name;
  const Type *type = nullptr;
  /// For a wire, or a variable or counter of a slot: its grid. These are zero at each position.
  std::optional<uint32_t> grid;
  bool isImplicitCounter = false; ///< Only its own loop can name it.
};

/// A function. Each use of a generic one with new values is a Function of its own.
struct Function {
  static constexpr uint32_t kResult = 0;
  static constexpr uint32_t kFirstParameter = 1;

  Binding head;                    ///< The name, and the result type as written.
  std::vector<Name> generics;      ///< As written.
  std::vector<Binding> parameters; ///< As written.
  Stmt body;
  std::vector<Grid> grids;
  /// Of an imported circuit, whose body is empty: from the parameters' bits to the result's.
  std::shared_ptr<const plan::Circuit> circuit;
  std::shared_ptr<const plan::Plan> circuitPlan; ///< The same circuit, if it is from SHDL.

  std::string name;                ///< Unique in the program: "add", or "add<8>".
  std::vector<Variable> variables; ///< The result, the parameters, the rest. All start at zero.
  bool reachesGrid = false;        ///< It has a grid, or calls a function that reaches one.
  bool isStandard = false;         ///< Of the standard library.
  unsigned depth = 0;              ///< At most kMaxDepth.
};

/// A size that stays symbolic, from 0 to `maximum`.
struct Size {
  std::string name;
  int64_t maximum = 0;
};

/// Which loops outside slots stay rolled.
enum class Rolling : uint8_t { Never, WhereItPays, Always };

/// A checked program. Moving it keeps the pointers inside it valid.
struct Program {
  Name name;
  std::vector<Size> sizes;  ///< The variables of every Affine, in order.
  plan::SizeValues defined; ///< The fixed sizes, and the constants that the options override.
  /// The requirements outside functions that depend on symbolic sizes.
  std::vector<Stmt> requirements;
  std::optional<char> filling;
  /// No option clears it. Tests do, to compare what wraps with the reference interpreter.
  bool refusesWraps = true;
  /// No option changes it. Tests do, so that small programs take the paths of large ones.
  Rolling rolling = Rolling::WhereItPays;
  bool fairplay = false; ///< As ParseOptions::fairplay.
  bool isActive = false; ///< As CheckOptions::isActive.

  /// The function `output`. It returns a struct, and takes one struct or nothing.
  const Function *entry = nullptr;
  std::vector<plan::Field> inputs;  ///< One for each field of the parameter.
  std::vector<plan::Field> outputs; ///< One for each field of the result.

  std::deque<Function> functions; ///< Callees before their callers; some may never be called.
  std::deque<Table> tables;
  TypeArena types;
};

} // namespace wavegate::frontend
