// The intrinsics and conversions that libNVVM has, and a definition for each of those it lacks.
#include "nvvm.h"

enum { MAX_LANES = 1024, MAX_WIDTH = 512 };

// A body's placeholders are `$N`, the operation's name; `$W`, the width of the first argument, `$w`
// that less 1 and `$u` that less 64; `$v`, the result's width less 1; the types below; and
// `$(name result argument...)`, what ox_ll_helper() writes, with a letter for each type. There a
// name that starts with `=` is an intrinsic's without its suffix, and one with `:` a whole name.
static OxType *type_named(Writer *w, const Operation *o, char letter) {
  unsigned width = ox_type_width(o->types[0]);
  switch (letter) {
  case 'R':
    return o->result;
  case 'T': // the first argument's type
    return o->types[0];
  case 'U': // the second's
    return o->types[1];
  case 'I': // an integer as wide as the first
    return int_type(w, width);
  case 'D': // twice as wide
    return int_type(w, 2 * width);
  case 'H': // what lies above its low 64 bits
    return int_type(w, width - 64);
  case 'S': // the first with a flag
    return ox_llvm_struct_type(w->ctx, NULL, (OxType *[]){o->types[0], int_type(w, 1)}, 2, false);
  case 'b':
  case 'l':
    return int_type(w, letter == 'b' ? 1 : 64);
  case 'f':
  case 'd':
    return ox_float_type(w->ctx, letter == 'f' ? OX_F32 : OX_F64);
  default:
    return NULL;
  }
}

#define NATIVE NULL
#define ONE(name) "%r = call $(" name " R T)($T %a)"
#define CHOOSE(predicate) "%p = icmp " predicate " $T %a, %b|%r = select i1 %p, $T %a, $T %b"
#define THREE_WAY(s)                                                                               \
  "%l = icmp " s "lt $T %a, %b|%g = icmp " s "gt $T %a, %b|%x = zext i1 %g to $R|"                 \
  "%r = select i1 %l, $R -1, $R %x"
#define CHECKED(extend, op)                                                                        \
  "%x = " extend " $T %a to $D|%y = " extend " $T %b to $D|%z = " op " $D %x, %y|"                 \
  "%t = trunc $D %z to $T|%e = " extend " $T %t to $D|%o = icmp ne $D %e, %z|"                     \
  "%s = insertvalue $R undef, $T %t, 0|%r = insertvalue $R %s, i1 %o, 1"
#define SATURATE(op, limit)                                                                        \
  "%s = call $(" op ".with.overflow S T T)($T %a, $T %b)|%t = extractvalue $S %s, 0|"              \
  "%o = extractvalue $S %s, 1|" limit "|%r = select i1 %o, $T %limit, $T %t"
#define SIGNED_LIMIT "%sign = ashr $T %a, $w|%max = lshr $T -1, 1|%limit = xor $T %max, %sign"
#define SHIFT_SATURATED(back, limit)                                                               \
  "%t = shl $T %a, %b|%u = " back " $T %t, %b|%o = icmp ne $T %u, %a|" limit                       \
  "|%r = select i1 %o, $T %limit, $T %t"
#define FUNNEL(left, right, whole)                                                                 \
  "%s = urem $T %c, $W|%rest = sub $T $W, %s|%x = shl $T %a, " left "|%y = lshr $T %b, " right     \
  "|%z = or $T %x, %y|%p = icmp eq $T %s, 0|%r = select i1 %p, $T " whole ", $T %z"
#define HALVES(name)                                                                               \
  "%low = trunc $T %a to i64|%up = lshr $T %a, 64|%high = trunc $T %up to $H|"                     \
  "%l = call $(" name " l l)(i64 %low)|%h = call $(" name " H H)($H %high)|"                       \
  "%x = zext i64 %l to $T|%y = zext $H %h to $T|"
#define WIDENED(name, before, after)                                                               \
  "%x = zext $T %a to i64|" before "|%z = call $(" name " l l)(i64 %y)|" after                     \
  "|%r = trunc i64 %t to $T"
#define AS_FLOAT(value, name) "%" name " = call $(fpext f T)($T %" value ")|"
#define FROM_FLOAT "|%r = call $(fptrunc R f)(float %z)"
#define NAN_WINS(name, combine)                                                                    \
  "%x = bitcast $T %a to $I|%y = bitcast $T %b to $I|%z = " combine " $I %x, %y|"                  \
  "%zero = bitcast $I %z to $T|%m = call $(" name " T T T)($T %a, $T %b)|"                         \
  "%same = fcmp oeq $T %a, %b|%t = select i1 %same, $T %zero, $T %m|%nan = fadd $T %a, %b|"        \
  "%u = fcmp uno $T %a, %b|%r = select i1 %u, $T %nan, $T %t"
#define FLOAT_UNARY "sqrt floor ceil trunc round rint nearbyint roundeven"

// The first row with the operation's name and types counts. Types are those of the first argument
// or, after `>`, of the result; `narrow` and `wide` are integers below and above 64 bits, and
// `soft` is a bf16 where LLVM has no such type and it is held in an i16.
static const struct Row {
  const char *names, *types, *body;
} rows[] = {
    // Integers
    {" bitreverse ", NULL, NATIVE},
    {" fshl fshr ", " i8 i16 i32 i64 ", NATIVE},
    {" fshl ", NULL, FUNNEL("%s", "%rest", "%a")},
    {" fshr ", NULL, FUNNEL("%rest", "%s", "%b")},
    {" ctpop ", " i8 i16 i32 i64 ", NATIVE},
    {" ctpop ", " wide ", HALVES("ctpop") "%r = add $T %x, %y"},
    {" ctpop ", NULL, WIDENED("ctpop", "%y = or i64 %x, 0", "%t = or i64 %z, 0")},
    {" ctlz cttz ", " i8 i16 i32 i64 ", "%r = call $(=$N T T b)($T %a, i1 false)"},
    {" ctlz ", " wide ",
     HALVES("ctlz") "%p = icmp eq $H %high, 0|%s = add $T %x, %y|%r = select i1 %p, $T %s, $T %y"},
    {" cttz ", " wide ",
     HALVES("cttz") "%p = icmp eq i64 %low, 0|%s = add $T %x, %y|%r = select i1 %p, $T %s, $T %x"},
    {" ctlz ", NULL, WIDENED("ctlz", "%y = or i64 %x, 0", "%t = add i64 %z, $u")},
    {" cttz ", NULL,
     WIDENED("cttz", "%end = shl i64 1, $W|%y = or i64 %x, %end", "%t = or i64 %z, 0")},
    {" bswap ", " i16 i32 i64 ", NATIVE},
    {" bswap ", " wide ", HALVES("bswap") "%s = shl $T %x, $u|%r = or $T %s, %y"},
    {" bswap ", NULL,
     WIDENED("bswap", "%by = sub i64 64, $W|%y = shl i64 %x, %by", "%t = or i64 %z, 0")},
    {" smax ", NULL, CHOOSE("sgt")},
    {" smin ", NULL, CHOOSE("slt")},
    {" umax ", NULL, CHOOSE("ugt")},
    {" umin ", NULL, CHOOSE("ult")},
    {" add mul and or xor ", NULL, "%r = $N $T %a, %b"},
    {" abs ", NULL, "%n = sub $T 0, %a|%p = icmp slt $T %a, 0|%r = select i1 %p, $T %n, $T %a"},
    {" scmp ", NULL, THREE_WAY("s")},
    {" ucmp ", NULL, THREE_WAY("u")},
    {" sadd.with.overflow ssub.with.overflow smul.with.overflow uadd.with.overflow "
     "usub.with.overflow umul.with.overflow ",
     " i16 i32 i64 ", NATIVE},
    {" sadd.with.overflow ", NULL, CHECKED("sext", "add")},
    {" ssub.with.overflow ", NULL, CHECKED("sext", "sub")},
    {" smul.with.overflow ", NULL, CHECKED("sext", "mul")},
    {" uadd.with.overflow ", NULL, CHECKED("zext", "add")},
    {" usub.with.overflow ", NULL, CHECKED("zext", "sub")},
    // libNVVM would recognise the plain form, make the intrinsic of it, and crash.
    {" umul.with.overflow ", " i128 ",
     "%a1 = lshr i128 %a, 64|%b1 = lshr i128 %b, 64|%a0 = and i128 %a, 18446744073709551615|"
     "%b0 = and i128 %b, 18446744073709551615|%x = mul i128 %a1, %b0|%y = mul i128 %a0, %b1|"
     "%z = mul i128 %a0, %b0|%carry = lshr i128 %z, 64|%cross = add i128 %x, %y|"
     "%sum = add i128 %cross, %carry|%above = lshr i128 %sum, 64|%top = mul i128 %a1, %b1|"
     "%lost = or i128 %above, %top|%o = icmp ne i128 %lost, 0|%t = mul i128 %a, %b|"
     "%s = insertvalue $R undef, i128 %t, 0|%r = insertvalue $R %s, i1 %o, 1"},
    {" umul.with.overflow ", NULL, CHECKED("zext", "mul")},
    {" sadd.sat ", NULL, SATURATE("sadd", SIGNED_LIMIT)},
    {" ssub.sat ", NULL, SATURATE("ssub", SIGNED_LIMIT)},
    {" uadd.sat ", NULL, SATURATE("uadd", "%limit = or $T -1, 0")},
    {" usub.sat ", NULL, SATURATE("usub", "%limit = or $T 0, 0")},
    {" sshl.sat ", NULL, SHIFT_SATURATED("ashr", SIGNED_LIMIT)},
    {" ushl.sat ", NULL, SHIFT_SATURATED("lshr", "%limit = or $T -1, 0")},
    {" expect expect.with.probability threadlocal.address launder.invariant.group "
     "strip.invariant.group ssa.copy freeze ",
     NULL, "%r = select i1 true, $T %a, $T %a"},
    {" is.constant ", NULL, "%r = or i1 false, false"},
    {" ptrmask ", NULL,
     "%x = ptrtoint $T %a to $U|%y = and $U %x, %b|%z = sub $U %y, %x|"
     "%r = getelementptr i8, $T %a, $U %z"},

    // Conversions. A narrowing to bf16 first rounds to odd, so that it rounds only once.
    {" fpext ", " soft ",
     "%x = zext i16 %a to i32|%y = shl i32 %x, 16|%z = bitcast i32 %y to float|"
     "%r = call $(fpext R f)(float %z)"},
    {" fpext fptrunc ", " same ", "%r = bitcast $T %a to $R"},
    {" fptrunc ", " f32>soft ",
     "%r = call i16 asm \"cvt.rn.bf16.f32 $0, $1;\", \"=h,f\"(float %a) readnone"},
    {" fptrunc ", " >soft ",
     "%x = call float asm \"cvt.rz.f32.f64 $0, $1;\", \"=f,d\"(double %a) readnone|"
     "%y = fpext float %x to double|%p = fcmp one double %y, %a|%odd = zext i1 %p to i32|"
     "%i = bitcast float %x to i32|%j = or i32 %i, %odd|%z = bitcast i32 %j to float" FROM_FLOAT},
    {" uitofp sitofp ", " i1>soft i8>soft i16>soft ", "%z = $N $T %a to float" FROM_FLOAT},
    {" uitofp ", " >soft ",
     "%zeros = call $(ctlz T T)($T %a)|%ones = lshr $T -1, %zeros|%twice = zext $T %ones to $D|"
     "%less = lshr $D %twice, 12|%low = trunc $D %less to $T|%lost = and $T %a, %low|"
     "%up = add $T %lost, %low|%sticky = or $T %a, %up|%keep = xor $T %low, -1|"
     "%odd = and $T %sticky, %keep|%zero = icmp eq $T %a, 0|%x = select i1 %zero, $T 0, $T %odd|"
     "%z = uitofp $T %x to float" FROM_FLOAT},
    {" sitofp ", " >soft ",
     "%x = call $(abs T T)($T %a)|%y = call $(uitofp R T)($T %x)|%p = icmp slt $T %a, 0|"
     "%n = xor i16 %y, 32768|%r = select i1 %p, i16 %n, i16 %y"},
    {" sitofp uitofp ", " >f16 >bf16 ", "%z = $N $T %a to float" FROM_FLOAT},
    {" fptosi fptoui ", " f16 bf16 ", AS_FLOAT("a", "x") "%r = $N float %x to $R"},
    {" fpext fptrunc ", NULL, "%r = $N $T %a to $R"},
    {" fptosi.sat fptoui.sat ", " f16 bf16 ", AS_FLOAT("a", "x") "%r = call $($N R f)(float %x)"},
    {" fptosi.sat ", NULL,
     "%min = shl $R 1, $v|%max = xor $R %min, -1|%high = uitofp $R %min to $T|"
     "%low = sitofp $R %min to $T|%x = fptosi $T %a to $R|%under = fcmp ole $T %a, %low|"
     "%y = select i1 %under, $R %min, $R %x|%over = fcmp oge $T %a, %high|"
     "%z = select i1 %over, $R %max, $R %y|%nan = fcmp uno $T %a, %a|"
     "%r = select i1 %nan, $R 0, $R %z"},
    {" fptoui.sat ", NULL,
     "%top = shl $R 1, $v|%half = uitofp $R %top to $T|%high = fadd $T %half, %half|"
     "%x = fptoui $T %a to $R|%positive = fcmp ogt $T %a, 0.0|"
     "%y = select i1 %positive, $R %x, $R 0|%over = fcmp oge $T %a, %high|"
     "%r = select i1 %over, $R -1, $R %y"},

    // Floats of 16 bits. A float has enough bits for a second rounding to do no harm.
    {" fneg ", " f16 bf16 ",
     "%x = bitcast $T %a to i16|%y = xor i16 %x, 32768|%r = bitcast i16 %y to $T"},
    {" fabs ", " f16 bf16 ",
     "%x = bitcast $T %a to i16|%y = and i16 %x, 32767|%r = bitcast i16 %y to $T"},
    {" copysign ", " f16 bf16 ",
     "%x = bitcast $T %a to i16|%y = bitcast $T %b to i16|%m = and i16 %x, 32767|"
     "%s = and i16 %y, 32768|%z = or i16 %m, %s|%r = bitcast i16 %z to $T"},
    {" fadd fsub fmul fdiv frem ", " soft ",
     AS_FLOAT("a", "x") AS_FLOAT("b", "y") "%z = $N float %x, %y" FROM_FLOAT},
    {" fcmp ", NULL, AS_FLOAT("a", "x") AS_FLOAT("b", "y") "%r = $N float %x, %y"},
    {" fma fmuladd ", " bf16 ",
     "%x = bitcast $T %a to i16|%y = bitcast $T %b to i16|%z = bitcast $T %c to i16|"
     "%t = call i16 asm \"fma.rn.bf16 $0, $1, $2, $3;\", \"=h,h,h,h\"(i16 %x, i16 %y, i16 %z) "
     "readnone|%r = bitcast i16 %t to $T"},
    {" " FLOAT_UNARY " ", " f16 bf16 ",
     AS_FLOAT("a", "x") "%z = call $($N f f)(float %x)" FROM_FLOAT},
    {" minnum maxnum minimum maximum minimumnum maximumnum ", " f16 bf16 ",
     AS_FLOAT("a", "x") AS_FLOAT("b", "y") "%z = call $($N f f f)(float %x, float %y)" FROM_FLOAT},

    // Other floats
    {" fadd fsub fmul ", NULL, "%r = $N $T %a, %b"},
    {" fma fmuladd ", " f16 f32 f64 ", NATIVE},
    {" sqrt floor ceil minnum maxnum copysign ", " f32 f64 ", NATIVE},
    {" fneg ", NULL, "%r = fsub $T -0.0, %a"},
    {" fabs trunc ", " f32 ", ONE(":nvvm.$N.f")},
    {" fabs trunc ", " f64 ", ONE(":nvvm.$N.d")},
    {" rint nearbyint roundeven ", " f32 ", ONE(":nvvm.round.f")},
    {" rint nearbyint roundeven ", " f64 ", ONE(":nvvm.round.d")},
    {" round ", " f32 f64 ",
     "%t = call $(trunc T T)($T %a)|%rest = fsub $T %a, %t|%m = call $(fabs T T)($T %rest)|"
     "%p = fcmp oge $T %m, 0.5|%one = call $(copysign T T T)($T 1.0, $T %a)|"
     "%away = fadd $T %t, %one|%r = select i1 %p, $T %away, $T %t"},
    {" lround llround ", NULL, "%x = call $(round T T)($T %a)|%r = call $(fptosi.sat R T)($T %x)"},
    {" lrint llrint ", NULL, "%x = call $(rint T T)($T %a)|%r = call $(fptosi.sat R T)($T %x)"},
    {" is.fpclass ", " f16 f32 f64 ",
     "%x = bitcast $T %a to $I|%max = lshr $I -1, 1|%m = and $I %x, %max|"
     "%inf = bitcast $T 0x7FF0000000000000 to $I|%minus = sub $I 0, %inf|"
     "%least = and $I %inf, %minus|%quiet = lshr $I %least, 1|%qnan = or $I %inf, %quiet|"
     "%p0 = icmp ne $I %m, 0|%p1 = icmp uge $I %m, %least|%p2 = icmp eq $I %m, %inf|"
     "%k0 = zext i1 %p0 to i32|%k1 = select i1 %p1, i32 2, i32 %k0|"
     "%k = select i1 %p2, i32 3, i32 %k1|%down = lshr i32 32, %k|%up = shl i32 64, %k|"
     "%sign = icmp slt $I %x, 0|%number = select i1 %sign, i32 %down, i32 %up|"
     "%p3 = icmp uge $I %m, %qnan|%nan = select i1 %p3, i32 2, i32 1|%p4 = icmp ugt $I %m, %inf|"
     "%class = select i1 %p4, i32 %nan, i32 %number|%hit = and i32 %class, %b|"
     "%r = icmp ne i32 %hit, 0"},
    {" minimumnum ", NULL, "%r = call $(minnum T T T)($T %a, $T %b)"},
    {" maximumnum ", NULL, "%r = call $(maxnum T T T)($T %a, $T %b)"},
    {" minimum ", NULL, NAN_WINS("minnum", "or")},
    {" maximum ", NULL, NAN_WINS("maxnum", "and")},
};

static bool has_word(const char *list, const char *word) {
  return ox_ll_is_listed(list, word, strcspn(word, " "));
}

static const char *class_of(const Writer *w, const OxType *type) {
  if (ox_type_class(type) == OX_TYPE_INTEGER)
    return ox_type_width(type) > 64 ? "wide" : "narrow";
  return w->typed && ox_type_float_format(type) == OX_BF16 ? "soft" : "other";
}

static bool has_types(Writer *w, const char *list, const Operation *o) {
  if (!list)
    return true;
  const char *from = ox_type_str(o->types[0]), *to = ox_type_str(o->result);
  const char *words[] = {from,
                         class_of(w, o->types[0]),
                         o->types[0] == o->result ? "same" : "other",
                         ox_arena_format(w->arena, ">%s", to),
                         ox_arena_format(w->arena, ">%s", class_of(w, o->result)),
                         ox_arena_format(w->arena, "%s>%s", from, class_of(w, o->result))};
  for (size_t i = 0; i < OX_COUNT(words); i++)
    if (has_word(list, words[i]))
      return true;
  return false;
}

// ---- Expanding a body ----

// Reads `name result argument...)`, and returns what follows.
static const char *expand_callee(Writer *w, const Operation *o, const char *text) {
  size_t size = strcspn(text, " "), start = w->out.size;
  ox_ll_expand(w, o, ox_arena_string(w->arena, text, size));
  Operation callee = {.name = ox_ll_cut(w, start).data, .result = type_named(w, o, text[size + 1])};
  for (text += size + 2; *text == ' '; text += 2)
    callee.types[callee.count++] = type_named(w, o, text[1]);
  ox_ll_helper(w, &callee);
  return text + 1;
}

void ox_ll_expand(Writer *w, const Operation *o, const char *text) {
  int64_t width = ox_type_width(o->types[0]);
  while (*text) {
    char c = *text++;
    if (c == '|') {
      put(w, "\n  ");
    } else if (c != '$' || (*text >= '0' && *text <= '9')) {
      put_char(w, c);
    } else if ((c = *text++) == '(') {
      text = expand_callee(w, o, text);
    } else if (c == 'N') {
      put(w, o->name);
    } else if (c == 'v') {
      put_uint(w, ox_type_width(o->result) - 1);
    } else if (c == 'W' || c == 'w' || c == 'u') {
      put_int(w, width - (c == 'W' ? 0 : c == 'w' ? 1 : 64));
    } else {
      put_type(w, type_named(w, o, c));
    }
  }
}

static void put_parameters(Writer *w, const Operation *o) {
  put_char(w, '(');
  for (size_t i = 0; i < o->count; i++) {
    put_comma(w, i);
    put_type(w, o->types[i]);
    PUT_FORMAT(w, " %%%c", 'a' + (int)i);
  }
  put_char(w, ')');
}

static void put_helper_name(Writer *w, const Operation *o) {
  put(w, "__ox_");
  for (const char *at = o->name; *at; at++)
    put_char(w, (char)(strchr(". :", *at) ? '_' : *at));
  for (size_t i = 0; i <= o->count; i++) {
    put_char(w, '_');
    ox_ll_mangled_type(w, i ? o->types[i - 1] : o->result);
  }
}

void ox_ll_define_helper(Writer *w, const Operation *o,
                         void (*write)(Writer *w, const Operation *operation, const void *data),
                         const void *data) {
  size_t start = w->out.size;
  put_helper_name(w, o);
  OxAttr *name = ox_ll_take(w, start);
  const CacheEntry *entry = cached(w, name, ROLE_HELPER);
  if (entry) {
    put_text(w, entry->text);
    return;
  }
  put_result_type(w, o->result);
  PUT_FORMAT(w, " @%s", ox_attr_bytes(name));
  size_t definition = w->out.size;
  put(w, "define internal ");
  put_result_type(w, o->result);
  PUT_FORMAT(w, " @%s", ox_attr_bytes(name));
  put_parameters(w, o);
  put(w, " alwaysinline nounwind {\nentry:\n  ");
  write(w, o, data);
  ox_ll_expand(w, o, o->result ? "|ret $R %r\n}\n" : "|ret void\n}\n");
  ox_ll_declare_since(w, name, definition);
  put_text(w, ox_ll_remember(w, start, name, ROLE_HELPER));
}

static void write_body(Writer *w, const Operation *o, const void *body) {
  ox_ll_expand(w, o, body);
}

// The same operation on each lane.
static void write_lanes(Writer *w, const Operation *o, const void *data) {
  Operation lane = *o;
  lane.result = ox_type_scalar(o->result);
  for (size_t k = 0; k < o->count; k++)
    lane.types[k] = ox_type_scalar(o->types[k]);
  ox_ll_expand(w, o, "%v0 = bitcast $R undef to $R");
  size_t lanes = ox_llvm_member_count(o->result);
  for (size_t i = 0; i < lanes; i++) {
    for (size_t k = 0; k < o->count; k++) {
      PUT_FORMAT(w, "\n  %%%c%zu = extractelement ", 'a' + (int)k, i);
      put_type(w, o->types[k]);
      PUT_FORMAT(w, " %%%c, i32 %zu", 'a' + (int)k, i);
    }
    PUT_FORMAT(w, "\n  %%r%zu = call ", i);
    ox_ll_helper(w, &lane);
    for (size_t k = 0; k < o->count; k++) {
      put(w, k ? ", " : "(");
      put_type(w, lane.types[k]);
      PUT_FORMAT(w, " %%%c%zu", 'a' + (int)k, i);
    }
    PUT_FORMAT(w, i + 1 < lanes ? ")\n  %%v%zu" : ")\n  %%r", i + 1);
    ox_ll_expand(w, o, " = insertelement $R");
    PUT_FORMAT(w, " %%v%zu, ", i);
    put_type(w, lane.result);
    PUT_FORMAT(w, " %%r%zu, i32 %zu", i, i);
  }
}

// The lanes combined in order, after the first argument if there are two.
static void write_reduction(Writer *w, const Operation *o, const void *name) {
  Operation step = {name, o->result, {o->result, o->result}, 2};
  OxType *vector = o->types[o->count - 1];
  size_t lanes = ox_llvm_member_count(vector);
  if (o->count == 2)
    ox_ll_expand(w, &step, "%s0 = bitcast $R %a to $R|");
  for (size_t i = 0; i < lanes; i++) {
    bool first = !i && o->count == 1;
    PUT_FORMAT(w, "%%%c%zu = extractelement ", first ? 's' : 'e', i + first);
    put_type(w, vector);
    PUT_FORMAT(w, " %%%c, i32 %zu\n  ", 'a' + (int)o->count - 1, i);
    if (!first)
      ox_ll_expand(w, &step,
                   ox_arena_format(w->arena, "%%s%zu = call $($N R R R)($R %%s%zu, $R %%e%zu)|",
                                   i + 1, i, i));
  }
  ox_ll_expand(w, &step, ox_arena_format(w->arena, "%%r = bitcast $R %%s%zu to $R", lanes));
}

// The operation that a reduction repeats, or NULL if this is none.
static const char *reduction_step(const Operation *o) {
  static const char prefix[] = "vector.reduce.";
  if (strncmp(o->name, prefix, strlen(prefix)) != 0 || !o->count ||
      ox_llvm_member_count(o->types[o->count - 1]) > MAX_LANES)
    return NULL;
  const char *name = o->name + strlen(prefix);
  if (has_word(" fmax fmin ", name))
    return name[2] == 'a' ? "maxnum" : "minnum";
  return name + has_word(" fmaximum fminimum ", name);
}

static void put_intrinsic(Writer *w, const Operation *o, const char *name, bool suffix) {
  size_t start = w->out.size;
  PUT_FORMAT(w, suffix ? "llvm.%s." : "llvm.%s", name);
  if (suffix)
    ox_ll_mangled_type(w, o->types[0]);
  OxAttr *symbol = ox_ll_take(w, start);
  Argument arguments[MAX_HELPER_ARGUMENTS];
  for (size_t i = 0; i < o->count; i++)
    arguments[i] = (Argument){.type = o->types[i]};
  ox_ll_declare(
      w, &(Call){.symbol = symbol, .result = o->result, .arguments = arguments, .count = o->count});
  put_result_type(w, o->result);
  put_char(w, ' ');
  ox_ll_name(w, '@', symbol);
}

static bool is_lanewise(const Operation *o) {
  for (size_t i = 0; i < o->count; i++)
    if (ox_type_class(o->types[i]) != OX_TYPE_VECTOR)
      return false;
  return ox_type_class(o->result) == OX_TYPE_VECTOR && ox_type_length(o->result) <= MAX_LANES;
}

void ox_ll_helper(Writer *w, const Operation *o) {
  bool packed_fma = has_word(" fma fmuladd ", o->name) && ox_type_length(o->result) == 2 &&
                    ox_type_float_format(ox_type_element(o->result)) == OX_F16;
  if (*o->name == '=' || *o->name == ':' || packed_fma) {
    put_intrinsic(w, o, o->name + !packed_fma, *o->name != ':');
    return;
  }
  if (is_lanewise(o) || reduction_step(o)) {
    ox_ll_define_helper(w, o, is_lanewise(o) ? write_lanes : write_reduction, reduction_step(o));
    return;
  }
  bool fits = o->count && ox_type_class(o->types[0]) != OX_TYPE_VECTOR &&
              ox_type_width(o->types[0]) <= MAX_WIDTH;
  for (const struct Row *row = rows; fits && row < rows + OX_COUNT(rows); row++) {
    if (!has_word(row->names, o->name) || !has_types(w, row->types, o))
      continue;
    if (row->body)
      ox_ll_define_helper(w, o, write_body, row->body);
    else
      put_intrinsic(w, o, o->name, true);
    return;
  }
  ox_ll_fail(w, "needs '%s'%s%s, which libNVVM does not have; the LLVM back end may", o->name,
             o->count ? " on " : "", o->count ? ox_type_str(o->types[0]) : "");
}
