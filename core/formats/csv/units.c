#include "formats/csv/units.h"

#include <stdio.h>

#define LONGEST_UNIT 24

/* Letter case counts in a symbol: V is a unit, and v a name. */
static const char symbols[] =
    " s ms us µs ns min h hr yr Hz kHz MHz GHz rpm V mV uV µV kV A mA uA µA W mW kW MW Wh kWh MWh "
    "VA kVA kvar J kJ N kN Nm Pa hPa kPa MPa bar mbar mb psi K C F m mm cm km um µm nm in ft mi g "
    "mg kg lb l L ml mL m2 m3 lx dB dBm ppm ppb rad kn kt kts mph kph cfs gpm Ω ";
static const char words[] =
    " sec second seconds msec minutes hours volt volts amp amps ampere watt watts ohm ohms deg "
    "degc degf degk degt degree degrees celsius fahrenheit kelvin percent meter meters metre "
    "metres knots counts lux hertz pascal ";

static bool is_bracketed(tc_cell cell)
{
    return cell.length >= 2 && ((cell.text[0] == '[' && cell.text[cell.length - 1] == ']') ||
                                (cell.text[0] == '(' && cell.text[cell.length - 1] == ')'));
}

bool tc_cell_is_unit(tc_cell cell)
{
    if (cell.length == 0 || cell.length > LONGEST_UNIT)
        return false;
    char text[LONGEST_UNIT + 1], first[LONGEST_UNIT + 3];
    snprintf(text, sizeof text, "%.*s", (int)cell.length, cell.text);
    if (is_bracketed(cell) || text[0] == '%' || !strncmp(text, "°", strlen("°")))
        return true;
    /* A compound goes by its first factor, as m/s does; but "A (left)" is a name. */
    const size_t length = strcspn(text, "/*^ ");
    snprintf(first, sizeof first, " %.*s ", (int)length, text);
    if (text[length] == ' ')
        return !strcasecmp(first, " deg ") || !strcasecmp(first, " degrees ");
    return length > 0 && (strstr(symbols, first) || strcasestr(words, first));
}

tc_cell tc_unit_of_cell(tc_cell cell)
{
    if (is_bracketed(cell))
        cell = tc_cell_trim((tc_cell){cell.text + 1, cell.length - 2, cell.is_quoted});
    if (cell.length > 0 && cell.text[0] == '-' && cell.text[cell.length - 1] == '-')
        cell.length = 0;
    return cell;
}
