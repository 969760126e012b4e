#include "functions/expr/program.h"

static void emit(tc_program *program, tc_step_kind kind, uint32_t slot, uint32_t guard,
                 const tc_expr *expr)
{
    if (program->steps)
        program->steps[program->step_count] = (tc_step){kind, slot, guard, expr};
    program->step_count++;
    program->slot_count = TC_MAX(program->slot_count, (size_t)slot + 1);
}

static void compile(tc_program *program, const tc_expr *expr, uint32_t slot, uint32_t guard);

static void compile_lazy(tc_program *program, const tc_expr *expr, uint32_t slot, uint32_t guard)
{
    const bool is_logic = expr->kind == TC_EXPR_AND || expr->kind == TC_EXPR_OR;
    emit(program, TC_STEP_BEGIN, slot, guard, expr);
    for (uint32_t i = 0; i < expr->argument_count; i++) {
        compile(program, expr->arguments[i], slot + 1, slot);
        if (expr->kind == TC_EXPR_CASE && i + 1 < expr->argument_count) {
            emit(program, TC_STEP_WHEN, slot + 1, slot, expr);
            compile(program, expr->arguments[++i], slot + 2, slot + 1);
            emit(program, TC_STEP_THEN, slot, guard, expr);
        } else {
            emit(program, is_logic ? TC_STEP_MERGE : TC_STEP_FALLBACK, slot, guard, expr);
        }
    }
}

/* Leaves the value in `slot`, using only the slots from there on. */
static void compile(tc_program *program, const tc_expr *expr, uint32_t slot, uint32_t guard)
{
    switch (expr->kind) {
    case TC_EXPR_COLUMN:
    case TC_EXPR_CONSTANT:
        emit(program, TC_STEP_LOAD, slot, guard, expr);
        break;
    case TC_EXPR_CALL:
    case TC_EXPR_CAST:
    case TC_EXPR_IN:
        for (uint32_t i = 0; i < (expr->kind == TC_EXPR_IN ? 1 : expr->argument_count); i++)
            compile(program, expr->arguments[i], slot + i, guard);
        emit(program, TC_STEP_APPLY, slot, guard, expr);
        break;
    default:
        compile_lazy(program, expr, slot, guard);
    }
}

static void compile_conjuncts(tc_program *program, const tc_expr *expr)
{
    if (expr->kind != TC_EXPR_AND) {
        compile(program, expr, 1, 0);
        emit(program, TC_STEP_NARROW, 0, TC_NO_GUARD, expr);
        return;
    }
    for (size_t i = 0; i < expr->argument_count; i++)
        compile_conjuncts(program, expr->arguments[i]);
}

static void compile_all(tc_program *program, const tc_expr *const *expressions, size_t count,
                        bool is_filter)
{
    for (size_t i = 0; i < count; i++) {
        if (is_filter && expressions[i]->kind == TC_EXPR_AND) {
            emit(program, TC_STEP_BEGIN, 0, TC_NO_GUARD, expressions[i]);
            compile_conjuncts(program, expressions[i]);
        } else {
            compile(program, expressions[i], 0, TC_NO_GUARD);
        }
        emit(program, TC_STEP_OUTPUT, 0, TC_NO_GUARD, expressions[i]);
    }
}

/* The first pass only counts the steps. */
static tc_status build(const tc_expr *const *expressions, size_t count, bool is_filter,
                       tc_arena *arena, tc_program *out, tc_error *err)
{
    tc_program sizes = {0};
    compile_all(&sizes, expressions, count, is_filter);
    *out = (tc_program){.steps = tc_arena_alloc(arena, sizes.step_count + 1, sizeof(tc_step), err)};
    if (!out->steps)
        return TC_ERR_MEMORY;
    compile_all(out, expressions, count, is_filter);
    return TC_OK;
}

tc_status tc_program_compile(const tc_expr *const *expressions, size_t count, tc_arena *arena,
                             tc_program *out, tc_error *err)
{
    return build(expressions, count, false, arena, out, err);
}

tc_status tc_program_compile_filter(const tc_expr *predicate, tc_arena *arena, tc_program *out,
                                    tc_error *err)
{
    return build(&predicate, 1, true, arena, out, err);
}
