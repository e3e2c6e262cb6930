# For ox_embed(): writes the bytes of INPUT to OUTPUT as the C array NAME, aligned for the driver.
file(READ "${INPUT}" bytes HEX)
string(REPEAT "." 32 line)
string(REGEX REPLACE "(${line})" "\\1\n" bytes "${bytes}")
string(REGEX REPLACE "([0-9a-f][0-9a-f])" "0x\\1," bytes "${bytes}")
file(WRITE "${OUTPUT}" "#include \"${NAME}.h\"
const unsigned char ${NAME}[] __attribute__((aligned(16))) = {
${bytes}0};
const size_t ${NAME}_size = sizeof ${NAME} - 1;
")
