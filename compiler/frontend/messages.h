#pragma once

// Every diagnostic of the front end. test/lit/diagnostics and test/e2e/test_traps.py pin them.

namespace wavegate::frontend {

/// Format strings that take the same arguments.
struct Message {
  const char *text;
  const char *help = nullptr;
};

namespace messages {

// Syntax.
constexpr Message kExpected{"expected {0}, found {1}"};
constexpr Message kExpectedAfter{"expected {0} after '{1}'"};
constexpr Message kStray{"this character has no meaning here"};
constexpr Message kNotAscii{"only comments and strings may have characters outside ASCII",
                            "retype it: it may be a curly quote, a dash or a no-break space"};
constexpr Message kOpenComment{"this comment never ends", "close it with '*/'"};
constexpr Message kOpenQuote{"this quote is not closed on its line"};
constexpr Message kLongFraction{"a number has at most {0} decimal places, or an exponent of {0}"};
constexpr Message kLongNumber{"a number has at most {0} digits"};
constexpr Message kBadLetter{"a character literal holds one ASCII character"};
constexpr Message kBadEscape{"unknown escape", R"(the escapes are \n, \r, \t, \0, \\, \' and \")"};
constexpr Message kTooDeep{"this is nested too deeply: the limit is {0} levels",
                           "split it into several statements, or use a loop or a table"};

// Files.
constexpr Message kLargeSource{"{0} is larger than the limit of {1} MiB"};
constexpr Message kImportMissing{"cannot find \"{0}\"", "it was sought in {1}"};
constexpr Message kImportUnreadable{"{0}"};
constexpr Message kImportCycle{"\"{0}\" imports itself, directly or through other files",
                               "move what the files share into one that imports neither"};
constexpr Message kImportsTooDeep{"imports are nested more than {0} deep"};
constexpr Message kBadMatrix{"{0}:{1}: {2}", "a matrix has a line of letters, and then a row for "
                                             "each that starts with its letter"};
constexpr Message kMatrixAlphabet{"a matrix is for an alphabet, and '{0}' is none"};
constexpr Message kNotInMatrix{"the matrix has no row for '{0}', and none for any letter",
                               "add a row and a column for it, or for X (N among bases)"};

// Programs that run on each record.
constexpr Message kEachParty{"expected 'alice' or 'bob', the party that has many records"};
constexpr Message kStrayEach{"a program has at most one 'each', and a library none"};
constexpr Message kEachResult{"the program of an 'each' must give one field, of the type that the "
                              "other 'output' takes an array of"};
constexpr Message kEachResultSize{"the result of an 'each' needs a fixed size, from 1 to {0} bits"};
constexpr Message kEachParameter{"after 'each', 'output' takes an array of its results",
                                 "write its parameter as 'Int<32>[R] results', with 'const R;'"};

// Decimals and floats.
constexpr Message kBadPlaces{"a number has from 0 to {1} decimal places, and this has {0}"};
constexpr Message kNotWhole{"a whole number is needed here, and '{0}' is of type '{1}'",
                            "compare it, or take 'round({0})', 'floor({0})' or 'truncate({0})'"};
constexpr Message kLosesPlaces{"storing '{0}' in '{1}' would lose decimal places",
                               "write 'round({0}, {2})', or 'floor' or 'truncate' for 'round'"};
constexpr Message kDecimalQuotient{"a quotient of decimals needs its number of places",
                                   "write 'round({0}, 4)', or make one side a 'Float64(...)'"};
constexpr Message kWholeQuotient{
    "'{0}' divides whole numbers, and so has no fraction",
    "divide last, as in 'round(100 * a / b, 4)', or write 'Float64(a) / b'"};
constexpr Message kMixedNumbers{"'{0}' and '{1}' stand for numbers in different ways",
                                "copy or compare the numbers one by one"};
constexpr Message kOptionalAsNumber{
    "'{0}' may be missing, so it is neither a number nor another type",
    "use its fields 'value' and 'present'"};
constexpr Message kBoundedAsNumber{"'{0}' is a bounded list, and neither a number nor another type",
                                   "use its fields 'items' and 'length'"};
constexpr Message kMixedDigests{"a '{0}' and a '{1}' differ even for the same key",
                                "give both keys one type of digest"};
constexpr Message kOutsideFloat{"this number is too large or too small for a '{0}'"};
constexpr Message kWantsFloat{"'{0}' takes a float", "write '{0}(Float64({1}))'"};
constexpr Message kOrderOfFloats{"'{0}' holds floats, so it cannot be compared as a whole",
                                 "compare the floats themselves, or sort by them with 'sortBy'"};
constexpr Message kReducesFloats{"a grid's floats cannot be reduced",
                                 "copy them to an array, or carry the result in a wire"};
constexpr Message kTooWideToConvert{"this may have over {0} bits", "store it in a variable first"};
constexpr Message kLibraryMissing{"this needs '{0}' of the standard library, which is missing"};

// Names.
constexpr Message kUnknown{"unknown {0} '{1}'"};
constexpr Message kRedefined{"'{0}' is already defined"};
constexpr Message kRedefinesImport{"'{0}' is defined in two files",
                                   "an imported name cannot be redefined; rename one of them"};
constexpr Message kHiddenVariable{"the constant '{0}' hides this variable wherever it is read",
                                  "rename the variable"};

// Constants and sizes.
constexpr Message kSizeUnset{"the size '{0}' has no value",
                             "fix it with {1}, or allow any value up to a bound with {2}"};
constexpr Message kNeedsValue{"the constant '{0}' needs a value",
                              "only a size has none: 'const {0};', outside any function"};
constexpr Message kNotConstant{"{0} must be constant, and '{1}' is not"};
constexpr Message kNeedsFixedSize{"{0} needs the value of '{1}', which has only a maximum",
                                  "fix it with {2}"};
constexpr Message kConstantTooLarge{"this constant has more than {0} bits"};
constexpr Message kOutOfRange{"{0} is too large: the limit is {1}"};
constexpr Message kConstantWraps{"{0} does not fit in '{1}', and would become {2}",
                                 "widen the type, or mask the value with '&' if it should wrap"};
constexpr Message kArgumentWraps{kConstantWraps.text, "widen the argument that sets this type"};
constexpr Message kUntypedTable{"a table needs a type", "write it as 'const Int<8>[3] {0} = ...'"};
constexpr Message kTableCount{"'{0}' takes {1} values, and this has {2}"};
constexpr Message kTableShape{"this is not a value of type '{0}'"};
constexpr Message kStrayText{"a string can only be the value of a constant table",
                             "a single letter takes single quotes: 'A'"};
constexpr Message kUnmet{"the program requires {0}{1}",
                         "give {2} values and inputs that meet this condition"};
constexpr Message kSecondFilling{"a program has one filling, and this is a second",
                                 "remove one of them"};
constexpr Message kNothingToFill{"no input holds text, so there is nothing to fill",
                                 "remove the filling, or give an input an array of 'Char' or of "
                                 "an alphabet"};
constexpr Message kFillingNotInAlphabet{
    "the input '{0}' cannot be filled with {1}, which is not in its alphabet \"{2}\"",
    "add the letter to the alphabet"};

// Types.
constexpr Message kBadWidth{"a width is from 1 to {1} bits, and this is {0}"};
constexpr Message kNegativeLength{"a length cannot be negative, and this is {0}"};
constexpr Message kTypeTooLarge{"this type is too large: the limit is {0} {1}"};
constexpr Message kBadAlphabet{"an alphabet has one or more visible ASCII characters"};
constexpr Message kRepeatedLetter{"this alphabet has '{0}' twice", "case makes no difference"};

// Expressions.
constexpr Message kNotInAlphabet{"{0} is not in the alphabet \"{1}\""};
constexpr Message kNotArray{"only an array has elements, and this is '{0}'"};
constexpr Message kNoBitAccess{"only an array has elements, and this is '{0}'",
                               "for bit k of x, write '(x >> k) & 1'"};
constexpr Message kNoField{"'{0}' has no field '{1}'"};
constexpr Message kNumberTooLarge{"'{0}' is too large to use as one number: the limit is {1} bits",
                                  "work on its elements in a loop"};

// Functions.
constexpr Message kRecursion{"'{0}' calls itself", "there is no recursion; use a loop or a grid"};
constexpr Message kCalledEarly{"'{0}' is called before it is defined", "move it above its caller"};
constexpr Message kArgumentCount{"'{0}' takes {1}, and this call has {2}"};
constexpr Message kCannotInfer{
    "cannot tell '{0}' of '{1}' from these arguments",
    "a literal or a computed value has no type of its own; store it in a variable first"};
constexpr Message kWantsArray{"this argument must be an array, and it is '{0}'"};
constexpr Message kGenericConflict{"this argument makes '{0}' {1}, but an earlier one made it {2}"};
constexpr Message kGenericUnused{
    "no call could tell the value of '{0}'",
    "use it alone as a type, a width or a length in a parameter's type"};
constexpr Message kTooManyInstances{"generic functions are used in more than {0} ways"};
constexpr Message kNoEntry{"the program has no function named 'output'",
                           "add 'function Output output(Input input) {{ ... }}'"};
constexpr Message kBadEntry{"'output' must take one struct and return a struct",
                            "declare it as 'function Output output(Input input)'"};

// Statements and grids.
constexpr Message kNotAssignable{"cannot assign to '{0}', which is {1}"};
constexpr Message kUndeclaredCounter{"the counter '{0}' is not declared",
                                     "add 'var Int<32> {0};' before the loop"};
constexpr Message kBadCounter{"a counter must be a number, and this is '{0}'"};
constexpr Message kBadStep{"a step must be positive, and this is {0}",
                           "to count down, write 'for (i = high downto low step 2)'"};
constexpr Message kReturnInSlot{"a slot cannot return",
                                "put the rest of the slot under 'else', or move it to a function"};
constexpr Message kReturnPastCounter{"this loop may return, so the result cannot be its counter",
                                     "count with another variable, and return that"};
constexpr Message kSlotAssignsOutside{"a slot cannot assign to '{0}', which is outside its grid",
                                      "declare a 'var' in the slot, or a 'wire' for a result"};
constexpr Message kGridInSlot{"a slot cannot hold a grid"};
constexpr Message kGridThroughCall{"a slot cannot call '{0}', which computes a grid"};
constexpr Message kTooManyDimensions{"a grid has at most three dimensions"};
constexpr Message kWireInCondition{"a slot's condition must be public, and '{0}' is a wire",
                                   "test it with 'if' inside the slot"};
constexpr Message kUnreachableSlot{"this slot never runs, as an earlier one has no 'when'",
                                   "put the slot with no 'when' last"};
constexpr Message kGridUse{"a grid is read one wire at one position", "write '{0}'"};
constexpr Message kNoWire{"the grid '{0}' has no wire '{1}'"};
constexpr Message kStraySpan{"'*' or a range can only index a grid, in a reduction",
                             "make the wire the one argument of min, max, sum, argmin or argmax"};
constexpr Message kNotReducible{
    "'{0}' reduces an array, or one wire of a grid over '*' or a range",
    "write it as '{0}(a)' or '{0}(d[*][1 to M].cost)'; to reduce an expression, store it first"};
constexpr Message kReducesRecords{"only numbers can be reduced, and this array holds '{0}'",
                                  "copy the numbers to an array of their own, or write a loop"};
constexpr Message kReducesWhole{"only numbers can be reduced, and this is '{0}'",
                                "name one of its fields, or an element by a constant"};
constexpr Message kPositionShape{
    "this position has {0} indices, so it cannot become '{1}'",
    "store it in a struct or array of {0} numbers, or take one index, as in '.{2}'"};

// Traps: the program has a meaning, but not the one that it seems to have.
constexpr const char *kOrFairplay = "; or give {0} for Fairplay's meaning";
constexpr Message kTextAfterProgram{
    "this code follows the program's closing brace, and would be ignored",
    "move it inside the program, or remove it"};
constexpr Message kReplaced{"'{0}' is already defined, as something else", "rename one of them"};
constexpr Message kMixedBitwise{"'{0}' and '{1}' share one level, so this means '({2}) {1} {3}'",
                                "add parentheses to show which goes first"};
constexpr Message kLooseComplement{"'~' is looser than '{0}', so this means '~({1})'",
                                   "write that, or '(~{2})' to complement one operand"};
constexpr Message kTrueIsMinusOne{"'true' is -1 when used as a number",
                                  "write '({0} ? 1 : 0)' to count it as 1"};
constexpr Message kTrueInChoice{kTrueIsMinusOne.text, "write '(({0}) ? 1 : 0)' to count it as 1"};
constexpr Message kTightComparison{
    "'{0}' is tighter than '{1}', so '{2}' is compared first",
    "write '{3}' to compare the bits; '&&' and '||' join conditions"};
constexpr Message kChainedComparison{"this compares the Boolean '{0}', and not '{1}', with '{3}'",
                                     "write '{0} && {1} {2} {3}'"};
constexpr Message kBitsAsBoolean{"a Boolean would keep only the lowest of these bits",
                                 "write '({0}) != 0' to test them all"};
constexpr Message kCountsDown{
    "'to' only counts up, so this loop would not count down{2}",
    "write '{0} downto {1}'; or, if it is meant to be empty, put it under 'if ({0} <= {1})'"};
constexpr Message kCountsUp{
    "'downto' only counts down, so this loop would not count up{2}",
    "write '{0} to {1}'; or, if it is meant to be empty, put it under 'if ({0} >= {1})'"};
constexpr Message kRangeFalls{
    "a range only counts up, so this one would not count down{2}",
    "write '{1} to {0}'; or, if it is meant to be empty, put it under 'if ({0} <= {1})'"};
constexpr Message kZeroDivisor{"this divisor is 0{0}",
                               "change it, guard this with 'if', or 'require' other sizes"};
constexpr Message kZeroConstantDivisor{"this divisor is 0", "change it, or guard this with '?:'"};
constexpr Message kMixedEnums{"the members of '{0}' and '{1}' would be paired by their numbers",
                              "use one type for both, or go through a number"};
constexpr Message kSumOfBooleans{"'true' is -1 when used as a number, so this sum is negative",
                                 "negate it, or make {0} a 'UInt<1>'"};
constexpr Message kOrderOfBooleans{"'true' is -1 when used as a number, so it is less than 'false'",
                                   "make {0} a 'UInt<1>', and store '(condition ? 1 : 0)' in it"};
constexpr Message kUnsignedComplement{"'~' makes this unsigned value negative: ~x is -x - 1",
                                      "to flip only its {0} bits, store the result in a "
                                      "'UInt<{0}>' first"};
constexpr Message kNoSuchElement{"'{0}' has no element {1}", "elements are counted from 0"};
constexpr Message kStrayIndex{"'{0}' has no element {1}{2}",
                              "elements are counted from 0; change the bounds, guard this with "
                              "'if', or 'require' other sizes"};
constexpr Message kStrayNestedIndex{kStrayIndex.text,
                                    "in 'T[2][3]' the last length goes with the first index; "
                                    "change the bounds, or guard this with 'if'"};
constexpr Message kStrayWireIndex{
    "this index depends on no input, and may lie outside the array's {0} elements",
    "elements are counted from 0; guard this with 'if', or clamp the index with min and max"};
constexpr Message kNarrowCounter{"this counter is '{0}', which cannot hold {1}{2}",
                                 "widen its type"};
constexpr Message kCounterAssigned{
    "'{0}' counts a loop, whose passes this would neither skip nor end",
    "use another variable, and guard the body with 'if'"};
constexpr Message kMixedLetters{"'{0}' and '{1}' give the same letter different codes",
                                "use one type for both"};
constexpr Message kLostLetters{"'{0}' has letters that '{1}' lacks", "use one type for both"};
constexpr Message kLetterIndex{
    "as an index, a character is its byte: {1}, which '{0}' does not reach",
    "for a letter of an alphabet, index by a constant of that type, as in \"const Dna A = 'A';\""};
constexpr Message kCharIndex{
    "as an index, a 'Char' is its byte, and '{0}' does not reach 'Z', which is 90",
    "give the text an alphabet, as in 'alphabet \"ACGT\"', or subtract the first letter, as in "
    "\"c - 'A'\""};
constexpr Message kSpelledLetter{
    "this holds a letter as its byte, and '{0}' gives that letter another code",
    "declare the constant or table with the alphabet's type, and write its letters in quotes"};
constexpr Message kMixedLetterIndices{
    "this index is '{0}' and an earlier one is '{1}', which give the same letter different codes",
    "index by one type; a letter takes it from a constant, as in \"const Dna A = 'A';\""};
constexpr Message kOrderOfText{"text would be ordered by its last letter first",
                               "compare the letters in a loop, or the numbers that "
                               "'fromBigEndian' of \"std/bits.sfdl\" makes of them"};
constexpr Message kOrderOfWhole{
    "'{0}' would be ordered as one number, in which the last element or field counts most",
    "compare the elements or fields in turn; if that order is meant, store each side in a number"};
constexpr Message kOtherShape{
    "'{0}' would be copied to '{1}' bit by bit, not element by element",
    "copy each element or field, or go through a number to copy the bits"};
constexpr Message kMixedShapes{"'{0}' and '{1}' would be paired bit by bit, not element by element",
                               "use one type for both"};
constexpr Message kMovedField{
    "'{0}' and '{1}' have the field '{2}' in different places, and fields go by position",
    "use one type for both"};
constexpr Message kLostElements{"'{1}' would hold only the first bits of '{0}'",
                                "name an element or a field, or widen the number"};
constexpr Message kFillsFirstElement{"this would set only the first element or field of '{0}'",
                                     "assign each one; only '0' clears them all"};
constexpr Message kWholeArithmetic{
    "arithmetic would take '{0}' as one number, not element by element",
    "work on each element or field, or store it in a number first"};
constexpr Message kUnnamedParty{"'{0}' is named for neither party, and would be Bob's",
                                "start its name with 'alice' or 'bob', in lower case"};
constexpr Message kInputMisnamed{
    "this parameter is not named 'input', so every input would be Bob's", "rename it to 'input'"};

} // namespace messages
} // namespace wavegate::frontend
