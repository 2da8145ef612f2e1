/* Edits of text by its tokens and its balanced fragments, which keep most of a language's syntax
 * without knowing its grammar. */
#include <ctype.h>
#include <string.h>

#include "mutate/editor.h"

enum {
    SAMPLED_BYTES = 512,
    LONGEST_FRAGMENT = 1024,
    LONGEST_STRING = 128,
    SEARCHED = 4096,
    NEAR_NAMES = 4096,
    TRIES = 16
};

struct span {
    const struct buffer *text;
    size_t start, end;
};

enum token_class {
    TOKEN_SPACE,
    TOKEN_WORD,
    TOKEN_MARK
};

bool edit_is_text(const struct buffer *input)
{
    size_t count = LESSER(input->size, SAMPLED_BYTES), odd = 0;
    for (size_t i = 0; i < count; i++)
        odd += !isprint(input->data[i]) && !isspace(input->data[i]);
    return 10 * odd <= count;
}

static enum token_class class_of(uint8_t byte)
{
    return isalnum(byte) || byte == '_' || byte > 127 ? TOKEN_WORD
           : isspace(byte)                            ? TOKEN_SPACE
                                                      : TOKEN_MARK;
}

static size_t size_of(struct span span)
{
    return span.end - span.start;
}

static const uint8_t *bytes_of(struct span span)
{
    return span.text->data + span.start;
}

/* A word, a short quoted string, or one mark. It is empty at the end of the text. */
static struct span token_from(const struct buffer *text, size_t at)
{
    while (at < text->size && class_of(text->data[at]) == TOKEN_SPACE)
        at++;
    struct span token = {text, at, LESSER(at + 1, text->size)};
    if (at == text->size)
        return token;
    uint8_t first = text->data[at];
    while (class_of(first) == TOKEN_WORD && token.end < text->size &&
           size_of(token) < LONGEST_STRING && class_of(text->data[token.end]) == TOKEN_WORD)
        token.end++;
    const uint8_t *quote =
        first == '"' || first == '\''
            ? memchr(text->data + token.end, first, LESSER(text->size - token.end, LONGEST_STRING))
            : NULL;
    token.end = quote ? (size_t)(quote - text->data) + 1 : token.end;
    return token;
}

static struct span token_around(const struct buffer *text, size_t at)
{
    for (size_t back = 0; back < LONGEST_STRING && at && class_of(text->data[at]) == TOKEN_WORD &&
                          class_of(text->data[at - 1]) == TOKEN_WORD;
         back++)
        at--;
    return token_from(text, at);
}

/* Brackets count as one level. So does the start tag of an element, up to its end tag. */
static int depth_change(struct span token)
{
    const uint8_t *bytes = bytes_of(token);
    uint8_t next = token.end < token.text->size ? bytes[1] : 0;
    if (size_of(token) != 1)
        return 0;
    if (*bytes == '(' || *bytes == '[' || *bytes == '{' || (*bytes == '<' && isalpha(next)))
        return 1;
    if (*bytes != '>')
        return *bytes == ')' || *bytes == ']' || *bytes == '}' ? -1 : 0;
    size_t at = token.start;
    while (at && token.start - at < LONGEST_STRING && token.text->data[at] != '<')
        at--;
    return token.start && (bytes[-1] == '/' || !memcmp(token.text->data + at, "</", 2)) ? -1 : 0;
}

/* So many items from `at` on, each a token or all that lies within a pair of brackets. It ends
 * early at the end of the statement, or of the brackets that it is in. */
static struct span items_from(const struct buffer *text, size_t at, size_t count)
{
    struct span span = {text, at, at};
    for (int depth = 0; count && at - span.start < LONGEST_FRAGMENT;) {
        struct span token = token_from(text, at);
        depth += depth_change(token);
        if (!size_of(token) || depth < 0 ||
            (!depth && (*bytes_of(token) == ';' || !*bytes_of(token))))
            break;
        at = token.end;
        span.end = depth ? span.end : at;
        count -= !depth;
    }
    return span;
}

/* With the semicolon or newline that ends it. */
static struct span statement_around(const struct buffer *text, size_t at, uint8_t ender)
{
    size_t from = at - LESSER(at, LONGEST_FRAGMENT);
    const uint8_t *before = memrchr(text->data + from, ender, at - from);
    const uint8_t *after =
        memchr(text->data + at, ender, LESSER(text->size - at, LONGEST_FRAGMENT));
    return (struct span){text, before ? (size_t)(before - text->data) + 1 : from,
                         after ? (size_t)(after - text->data) + 1 : at};
}

/* The program's own strings hold its keywords, and often whole phrases of its language. */
static const struct buffer *pick_donor(struct editor *editor)
{
    const struct buffer *donors[] = {editor->input, editor->materials->other,
                                     editor->materials->other, &editor->materials->phrases};
    const struct buffer *donor = donors[editor_below(editor, COUNT_OF(donors))];
    return donor && donor->size ? donor : editor->input;
}

static struct span any_token(struct editor *editor, const struct buffer *text)
{
    return token_around(text, editor_below(editor, text->size));
}

static void put(struct editor *editor, struct span old, struct span new)
{
    AUTO_BUFFER copy = {0};
    const struct buffer *input = editor->input;
    bool starts_word = size_of(new) && class_of(*bytes_of(new)) == TOKEN_WORD;
    bool ends_word = size_of(new) && class_of(new.text->data[new.end - 1]) == TOKEN_WORD;
    if (starts_word && old.start && class_of(input->data[old.start - 1]) == TOKEN_WORD)
        buffer_append(&copy, " ", 1);
    buffer_append(&copy, bytes_of(new), size_of(new));
    if (ends_word && old.end < input->size && class_of(input->data[old.end]) == TOKEN_WORD)
        buffer_append(&copy, " ", 1);
    editor_replace(editor, old.start, size_of(old), copy.data, copy.size);
}

static void replace_token(struct editor *editor, struct span token)
{
    const struct buffer *donor = pick_donor(editor);
    for (int i = 0; i < TRIES; i++) {
        struct span other = any_token(editor, donor);
        if (size_of(other) && *bytes_of(other) &&
            class_of(*bytes_of(other)) == class_of(*bytes_of(token))) {
            put(editor, token, other);
            return;
        }
    }
}

/* Names of one kind, such as those of built-in functions, lie together in the program. */
static void rename_word(struct editor *editor, struct span token)
{
    const struct buffer *names = &editor->materials->names;
    for (int i = 0; i < 4 && size_of(token) && !isalpha(*bytes_of(token)); i++)
        token = token_from(editor->input, token.end);
    if (!size_of(token))
        return;
    char spaced[LONGEST_STRING + 3] = " ";
    *(char *)mempcpy(spaced + 1, bytes_of(token), size_of(token)) = ' ';
    const uint8_t *found = memmem(names->data, names->size, spaced, size_of(token) + 2);
    size_t at = SIZE_MAX, step = editor_scale(editor, NEAR_NAMES);
    if (found)
        at = (size_t)(found - names->data) +
             (editor_one_in(editor, 2) ? size_of(token) + step : -step);
    put(editor, token, at < names->size ? token_around(names, at) : any_token(editor, names));
}

/* One item, and if there is any nearby, one that is more than a mark. */
static struct span operand_from(const struct buffer *text, size_t at)
{
    struct span item = items_from(text, token_around(text, at).start, 1);
    for (int i = 0; i < 4 && size_of(item) == 1 && class_of(*bytes_of(item)) == TOKEN_MARK; i++)
        item = items_from(text, token_from(text, item.end).start, 1);
    return item;
}

static void put_text(struct editor *editor, struct span old, const struct buffer *text)
{
    put(editor, old, (struct span){text, 0, text->size});
}

/* No entry may have shown the language's operators yet, so these are drawn by lot. */
static void add_operation(struct editor *editor, struct span left)
{
    static const char marks[] = "!#$%&*+,-./:;<=>?@\\^|~";
    AUTO_BUFFER text = {0};
    const struct buffer *input = editor->input;
    struct span right = operand_from(input, editor_below(editor, input->size));
    const char *mark = &marks[editor_below(editor, sizeof marks - 1)];
    buffer_append(&text, mark, 1);
    if (editor_one_in(editor, 3))
        buffer_append(
            &text, editor_one_in(editor, 2) ? mark : &marks[editor_below(editor, sizeof marks - 1)],
            1);
    buffer_append(&text, bytes_of(right), size_of(right));
    put_text(editor, (struct span){input, left.end, left.end}, &text);
}

/* Makes a list longer, now and then past its limit. */
static void repeat_items(struct editor *editor, struct span items)
{
    AUTO_BUFFER text = {0};
    for (size_t i = editor_scale(editor, editor_one_in(editor, 8) ? 256 : 2); i--;) {
        if (size_of(items) && class_of(*bytes_of(items)) == TOKEN_WORD)
            buffer_append(&text, " ", 1);
        buffer_append(&text, bytes_of(items), size_of(items));
    }
    put_text(editor, (struct span){items.text, items.end, items.end}, &text);
}

/* What follows a token elsewhere can mostly follow it here too. */
static void splice_after(struct editor *editor, struct span token)
{
    const struct buffer *donor = pick_donor(editor);
    size_t from = editor_below(editor, donor->size);
    const uint8_t *found =
        memmem(donor->data + from, LESSER(donor->size - from, 16 * (size_t)SEARCHED),
               bytes_of(token), size_of(token));
    found =
        found ? found
              : memmem(donor->data, LESSER(donor->size, SEARCHED), bytes_of(token), size_of(token));
    if (!found) {
        replace_token(editor, token);
        return;
    }
    bool is_whole = editor_one_in(editor, 2);
    size_t after = (size_t)(found - donor->data) + size_of(token);
    put(editor, items_from(editor->input, token.end, is_whole ? SIZE_MAX : editor_below(editor, 3)),
        items_from(donor, after, is_whole ? SIZE_MAX : editor_scale(editor, 8)));
}

static void move_statement(struct editor *editor, size_t place)
{
    const struct buffer *donor = pick_donor(editor), *input = editor->input;
    uint8_t ender =
        memchr(input->data, ';', LESSER(input->size, SEARCHED)) && !editor_one_in(editor, 8) ? ';'
                                                                                             : '\n';
    struct span old = statement_around(input, place, ender);
    struct span new = statement_around(donor, editor_below(editor, donor->size), ender);
    if (editor_one_in(editor, 5))
        new.end = new.start;
    else if (!editor_one_in(editor, 3))
        old.start = old.end;
    put(editor, old, new);
}

/* Puts a fragment in place of one of its own items, as a rule of a grammar that refers to itself.
 */
static void nest(struct editor *editor, struct span outer)
{
    struct span inner =
        token_around(editor->input, outer.start + editor_below(editor, size_of(outer)));
    inner = items_from(editor->input, inner.start, 1);
    if (inner.end > outer.end || inner.start < outer.start)
        return;
    AUTO_BUFFER nested = {0};
    size_t depth = editor_one_in(editor, 16) ? editor_scale(editor, 256) : 1;
    for (size_t i = 0; i < depth; i++)
        buffer_append(&nested, bytes_of(outer), inner.start - outer.start);
    buffer_append(&nested, bytes_of(inner), size_of(inner));
    for (size_t i = 0; i < depth; i++)
        buffer_append(&nested, editor->input->data + inner.end, outer.end - inner.end);
    put_text(editor, inner, &nested);
}

void edit_token(struct editor *editor)
{
    struct span token = token_around(editor->input, editor_place(editor));
    if (!size_of(token))
        return;
    struct span items = items_from(editor->input, token.start, editor_scale(editor, 4));
    const struct buffer *donor = pick_donor(editor);
    size_t choice = editor_below(editor, 24);
    if (choice < 3 && editor->materials->names.size) {
        rename_word(editor, token);
    } else if (choice < 6) {
        replace_token(editor, token);
    } else if (choice < 11) {
        splice_after(editor, token);
    } else if (choice < 13) {
        move_statement(editor, token.start);
    } else if (choice < 15) {
        items.end = editor_one_in(editor, 2) ? items.end : items.start;
        put(editor, items,
            items_from(donor, any_token(editor, donor).start, editor_scale(editor, 4)));
    } else if (choice < 17) {
        put(editor, operand_from(editor->input, token.start),
            operand_from(donor, editor_below(editor, donor->size)));
    } else if (choice < 20) {
        add_operation(editor, operand_from(editor->input, token.start));
    } else if (choice < 22) {
        repeat_items(editor, items);
    } else if (choice < 23) {
        put(editor, items, (struct span){donor, 0, 0});
    } else if (size_of(items)) {
        nest(editor, items);
    }
}
