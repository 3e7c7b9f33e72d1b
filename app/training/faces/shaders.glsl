// The skin, eye and lash programs. The renderer defines one of SKIN, EYE or LASH, and VERTEX or FRAGMENT.
// Everything is in the head frame, in centimeters. Output is the square root of linear light.
uniform mat4 projection;
uniform vec3 camera;
uniform vec3 lamp_directions[3];

#if defined(SKIN) && defined(VERTEX)
uniform float gloss;
in vec3 position, normal, irradiance;
in vec2 uv;
out vec2 canvas;
out vec3 diffuse;
out float specular;
void main() {
    vec3 view = normalize(camera - position);
    float lobes = pow(max(dot(normal, normalize(view + lamp_directions[0])), 0), 28)
        + 0.4 * pow(max(dot(normal, normalize(view + lamp_directions[2])), 0), 40);
    canvas = uv;
    diffuse = irradiance;
    specular = gloss * irradiance.g * (lobes + 0.6 * pow(1 - abs(dot(normal, view)), 3));
    gl_Position = projection * vec4(position, 1);
}
#elif defined(SKIN)
uniform sampler2D skin;
in vec2 canvas;
in vec3 diffuse;
in float specular;
out vec4 color;
void main() {
    vec3 sqrt_albedo = texture(skin, canvas).rgb;
    color = vec4(sqrt(sqrt_albedo * sqrt_albedo * diffuse + specular * min(3 * sqrt_albedo.r, 1)), 1);
}

#elif defined(EYE) && defined(VERTEX)
in vec3 position;
out vec3 proxy;
void main() {
    // The mesh only marks where an eye may show. It is pushed back along the ray, or it would intersect the lids.
    proxy = position;
    gl_Position = projection * vec4(position + 0.3 * normalize(position - camera), 1);
}
#elif defined(EYE)
uniform vec3 center, iris_rgb, sclera_rgb, ambient, lamp_sizes, glints;
uniform mat3 rotation, directional;
uniform vec4 radii;  // ball, cornea, limbus, pupil
uniform vec4 upper_lid, lower_lid;  // height as a cubic in the distance from the center
uniform vec2 corners;  // inner, outer
uniform float pattern_seed, lid_shadow;
in vec3 proxy;
out vec4 color;

// The intersection of a ray with a sphere around the origin, or else its closest point.
vec3 intersect_sphere(vec3 origin, vec3 ray, float radius) {
    vec3 closest = origin - dot(origin, ray) * ray;
    return closest - sqrt(max(radius * radius - dot(closest, closest), 0)) * ray;
}

vec3 sample_iris(vec2 p) {
    float r = length(p) / radii.z, angle = atan(p.y, p.x);
    float fibers = sin(angle * 23 + pattern_seed) * sin(angle * 9 + 3 * r + 2 * pattern_seed);
    vec3 stroma = iris_rgb * (1 + 0.3 * fibers) * (1 - 0.6 * smoothstep(0.72, 1.0, r));
    return mix(vec3(0.003), stroma, smoothstep(-0.02, 0.02, length(p) - radii.w));
}

void main() {
    vec3 origin = (proxy - center) * rotation, ray = normalize(proxy - camera) * rotation;
    float limbus_z = sqrt(radii.x * radii.x - radii.z * radii.z);
    vec3 cornea_center = vec3(0, 0, limbus_z - sqrt(radii.y * radii.y - radii.z * radii.z));
    vec3 on_cornea = intersect_sphere(origin - cornea_center, ray, radii.y);
    bool cornea = on_cornea.z + cornea_center.z > limbus_z && length(on_cornea) < radii.y + 1e-3;
    vec3 hit = cornea ? on_cornea + cornea_center : intersect_sphere(origin, ray, radii.x);
    vec3 normal = normalize(cornea ? on_cornea : hit);
    vec3 refracted = refract(ray, normal, 1 / 1.376);
    vec2 on_iris = cornea ? hit.xy + refracted.xy * (limbus_z - 0.03 - hit.z) / min(refracted.z, -0.1) : hit.xy;
    float sclera_weight = hit.z < 0 ? 1 : smoothstep(-0.05, 0.05, length(hit.xy) - radii.z);

    vec3 p = rotation * hit;
    vec4 powers = vec4(p.x * p.x * p.x, p.x * p.x, p.x, 1);
    float below_upper = dot(upper_lid, powers) - p.y, above_lower = p.y - dot(lower_lid, powers);
    float along = (p.x - corners.x) / (corners.y - corners.x);
    vec3 sclera = sclera_rgb * mix(vec3(1), vec3(0.9, 0.72, 0.68), smoothstep(0.22, 0.5, abs(along - 0.53)));
    sclera = mix(sclera_rgb * vec3(0.7, 0.33, 0.3), sclera, smoothstep(0.05, 0.17, along));
    float lid_visibility = mix(1 - lid_shadow, 1, smoothstep(-0.05, 0.42, below_upper))
        * mix(0.7, 1, smoothstep(-0.05, 0.15, above_lower));

    vec3 outward = rotation * normal;
    vec3 lit = mix(sample_iris(on_iris), sclera, sclera_weight) * max(ambient + directional * outward, 0.25 * ambient);
    vec3 reflected = reflect(rotation * ray, outward);
    float reflection = 0.02 * (1 + sin(5 * reflected.x + pattern_seed) * sin(4 * reflected.y + pattern_seed));
    for (int lamp = 0; lamp < 3; lamp++) {
        float lamp_distance = length(reflected - lamp_directions[lamp]) / lamp_sizes[lamp];
        reflection += glints[lamp] * (1 - smoothstep(0.7, 1.2, lamp_distance)) * smoothstep(0.08, 0.25, below_upper);
    }
    color = vec4(sqrt((lit + reflection * 2 * ambient) * lid_visibility), 1);
}

#elif defined(VERTEX)
in vec3 position;
in vec2 uv;
out vec3 card;  // along the lid; from root to tip; 1 on the lower lid
void main() {
    // The texture holds six cards of six rows of vertices, the upper lid's first.
    float row = round((0.99 - uv.y) / 0.98 * 35);
    card = vec3(uv.x * 170 + floor(row / 6) * 0.37, mod(row, 6) / 5, float(row > 17));
    gl_Position = projection * vec4(position, 1);
}
#else
uniform vec2 lash_length;
uniform float lash_density;
uniform vec3 lash_rgb;
in vec3 card;
out vec4 color;
void main() {
    float strand = fract(sin(floor(card.x) * 12.9898) * 43758.5453);
    float remaining = 1 - card.y / (mix(lash_length.x, lash_length.y, card.z) * (0.6 + 0.4 * strand));
    color = vec4(sqrt(lash_rgb), clamp(remaining, 0, 1) * lash_density * mix(0.75, 0.22, card.z) * (0.4 + strand));
}
#endif
